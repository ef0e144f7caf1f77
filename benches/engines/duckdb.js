import { DuckDBInstance } from '@duckdb/node-api';
import { pathOf } from '../data/table.js';

export { version } from '@duckdb/node-api';

const TYPES = {
  boolean: 'BOOLEAN',
  int32: 'INTEGER',
  int: 'BIGINT',
  float: 'DOUBLE',
  string: 'VARCHAR',
  timestamp: 'TIMESTAMP',
};

const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/** @param {import('./index.js').Job} job */
export async function run({ query, data, output, threads }) {
  const scan = (table) => readCsv(pathOf(table, data), table.columns);
  const settings = {
    threads: String(threads),
    preserve_insertion_order: String('orderBy' in query),
  };
  await withConnection(settings, (connection) =>
    connection.run(`COPY (${translate(query, scan)}) TO ${literal(output)} (FORMAT csv, HEADER)`),
  );
}

export async function withConnection(settings, use) {
  const instance = await DuckDBInstance.create(':memory:', settings);
  const connection = await instance.connect();
  try {
    return await use(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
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
    orderBy && `ORDER BY ${orderBy.map(sortKey)}`,
    limit && `LIMIT ${limit}`,
  ];
  return clauses.filter(Boolean).join(' ');
}

function sortKey({ column, descending }) {
  return `${column} ${descending ? 'DESC' : 'ASC'} NULLS LAST`;
}
