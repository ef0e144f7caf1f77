import { DuckDBInstance } from '@duckdb/node-api';
import { pathOf } from '../data/table.js';

export { version } from '@duckdb/node-api';

export const TYPES = {
  boolean: 'BOOLEAN',
  int32: 'INTEGER',
  int: 'BIGINT',
  float: 'DOUBLE',
  string: 'VARCHAR',
  timestamp: 'TIMESTAMP',
};

const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/** @returns {Promise<import('./index.js').Session>} */
export async function open({ database, data, threads }) {
  const { connection, close } = await connect({ database, threads });
  const csv = (table) => readCsv(pathOf(table, data), table.columns);
  const scan = database ? (table) => table.name : csv;
  const run = (sql, { ordered }) =>
    connection.run(`SET preserve_insertion_order = ${ordered}; ${sql}`);
  return {
    write(query, output) {
      const sql = query.written?.sql ?? translate(query, scan);
      const copy = `COPY (${sql}) TO ${literal(output)} (FORMAT csv, HEADER)`;
      return run(copy, { ordered: Boolean(query.orderBy || query.join?.inKeyOrder) });
    },
    load: (table) => run(`CREATE TABLE ${table.name} AS FROM ${csv(table)}`, { ordered: false }),
    close,
  };
}

/** With no `database`, it is in memory. With one, DuckDB syncs every commit. */
export async function connect({ database, threads } = {}) {
  const file = database ? `${database}/data.duckdb` : ':memory:';
  const instance = await DuckDBInstance.create(file, threads ? { threads: String(threads) } : {});
  const connection = await instance.connect();
  const close = () => {
    connection.closeSync();
    instance.closeSync();
  };
  return { connection, close };
}

export function readCsv(path, columns) {
  const types = columns.map(({ name, type }) => `${name}: '${TYPES[type]}'`);
  const dialect = `auto_detect = false, header = true, delim = ',', quote = '"', escape = '"'`;
  return `read_csv(${literal(path)}, columns = {${types}}, ${dialect})`;
}

function translate({ from, where, join, group, select, orderBy, limit }, scan) {
  const grouped = group && [...group.by, 'count(*) AS n', `sum(${group.sum}) AS total`];
  const clauses = [
    `SELECT ${select ?? grouped ?? '*'} FROM ${scan(from)}`,
    join && `JOIN ${scan(join.table)} ON ${join.left} = ${join.right}`,
    where && `WHERE ${where.column} > ${where.above}`,
    group && `GROUP BY ${group.by}`,
    join?.inKeyOrder && `ORDER BY ${join.left}`,
    orderBy && `ORDER BY ${orderBy.map(sortKey)}`,
    limit && `LIMIT ${limit}`,
  ];
  return clauses.filter(Boolean).join(' ');
}

function sortKey({ column, descending }) {
  return `${column} ${descending ? 'DESC' : 'ASC'} NULLS LAST`;
}
