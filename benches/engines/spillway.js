import { readFileSync } from 'node:fs';
import { asc, count, desc, open, t } from '../../dist/index.js';
import { pathOf } from '../data/table.js';

export function version() {
  return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version;
}

/** @param {import('./index.js').Job} job */
export async function run({ query, data, output, memory, threads }) {
  // Spill beside the data, since the system's temporary folder may itself be in memory.
  const db = await open({ memory, threads, tempDir: data });
  const scan = (table) => db.csv(pathOf(table, data), { schema: schemaOf(table) });
  await translate(query, scan).writeCsv(output);
  await db.close();
}

function schemaOf({ columns }) {
  return Object.fromEntries(
    columns.map(({ name, type, nullable }) => [name, nullable ? t[type]().nullable() : t[type]()]),
  );
}

function translate({ from, where, join, group, select, orderBy, limit }, scan) {
  let rows = scan(from);
  if (where) rows = rows.where((row) => row[where.column].gt(where.above));
  if (join) rows = rows.join(scan(join.table), { on: { [join.left]: join.right } });
  if (group) {
    rows = rows
      .groupBy(...group.by)
      .aggregate((row) => ({ n: count(), total: row[group.sum].sum() }));
  }
  if (select) rows = rows.select(...select);
  if (orderBy) rows = rows.orderBy(...orderBy.map(sortKey));
  if (limit) rows = rows.limit(limit);
  return rows;
}

function sortKey({ column, descending }) {
  return descending ? desc(column) : asc(column);
}
