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

export const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/** @returns {Promise<import('./index.js').Session>} */
export async function open({ database, data, threads }) {
  const { connection, close } = await connect({ database, threads });
  const file = (table) => READERS[table.format ?? 'csv'](pathOf(table, data), table.columns);
  const scan = database ? (table) => table.name : file;
  const run = (sql, { ordered }) =>
    connection.run(`SET preserve_insertion_order = ${ordered}; ${sql}`);
  return {
    write(query, output) {
      const sql = query.written?.sql ?? translate(query, scan);
      const copy = `COPY (${sql}) TO ${literal(output)} (${WRITERS[query.to ?? 'csv']})`;
      return run(copy, { ordered: Boolean(query.orderBy || query.join?.inKeyOrder) });
    },
    load: (table) => run(`CREATE TABLE ${table.name} AS FROM ${file(table)}`, { ordered: false }),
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

const typesOf = (columns) => `{${columns.map(({ name, type }) => `${name}: '${TYPES[type]}'`)}}`;

export function readCsv(path, columns) {
  const dialect = `auto_detect = false, header = true, delim = ',', quote = '"', escape = '"'`;
  return `read_csv(${literal(path)}, columns = ${typesOf(columns)}, ${dialect})`;
}

export async function copyToParquet(csv, columns, path) {
  const { connection, close } = await connect();
  const copy = `COPY (FROM ${readCsv(csv, columns)}) TO ${literal(path)} (${WRITERS.parquet})`;
  await connection.run(copy).finally(close);
}

const WRITERS = { csv: 'FORMAT csv, HEADER', parquet: 'FORMAT parquet, COMPRESSION snappy' };

export const READERS = {
  parquet: (path) => `read_parquet(${literal(path)})`,
  csv: readCsv,
  ndjson: (path, columns) => `read_ndjson(${literal(path)}, columns = ${typesOf(columns)})`,
  txt(path, columns) {
    const dialect = `auto_detect = false, header = false, delim = '\t', quote = '', escape = ''`;
    return `read_csv(${literal(path)}, columns = ${typesOf(columns)}, ${dialect})`;
  },
};

function translate({ from, countsWords, where, join, group, select, orderBy, limit }, scan) {
  if (countsWords) {
    const words = `SELECT unnest(string_split(line, ' ')) AS word FROM ${scan(from)}`;
    return `SELECT word, count(*) AS n FROM (${words}) GROUP BY word`;
  }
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
