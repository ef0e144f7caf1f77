import { asc, count, desc, open as openDatabase, t } from '../../dist/index.js';
import { pathOf } from '../data/table.js';
import { packageVersion } from '../harness/versions.js';
import { inputTables } from '../workloads/queries.js';

export const version = () => packageVersion('..');

/** @returns {Promise<import('./index.js').Session>} */
export async function open(job) {
  const db = await connect(job);
  const csv = (table) => db.csv(pathOf(table, job.data), { schema: schemaOf(table) });
  const stored = (table, options) => db.table(table.name, schemaOf(table), options);
  const scan = job.database ? stored : csv;
  return {
    async write(query, output) {
      const tables = await Promise.all(inputTables(query).map((table) => scan(table)));
      const rows = query.written?.spillway(tables, { count, desc }) ?? translate(query, ...tables);
      await rows.writeCsv(output);
    },
    load: async (table) => (await stored(table)).insertMany(csv(table)),
    close: () => db.close(),

    // For workloads/limits.js, where there are no peers.
    index: (table, column) => stored(table, { indexes: { [column]: { on: [column] } } }),
    verify: () => db.verify(),
    loadLists: async (table) => (await listsOf(db, table)).addMany(csv(table)),
    async writeLists(table, output) {
      const names = table.columns.map(({ name }) => name);
      const lists = await listsOf(db, table);
      await lists
        .query()
        .select(...names)
        .writeCsv(output);
    },
  };
}

export function connect({ database, data, memory, threads }) {
  // Spill beside the data, since the system's temporary folder may itself be in memory.
  const options = { memory, threads, tempDir: data };
  return database ? openDatabase(`${database}/data.spillway`, options) : openDatabase(options);
}

/** Large lists for the rows of a table that has the columns `owner` and `id`. */
export function listsOf(db, table) {
  const { owner, ...element } = schemaOf(table);
  return db.largeList(table.name, { owner, element, key: 'id' });
}

export function schemaOf({ columns }) {
  return Object.fromEntries(
    columns.map(({ name, type, nullable }) => [name, nullable ? t[type]().nullable() : t[type]()]),
  );
}

function translate({ where, join, group, select, orderBy, limit }, left, right) {
  let rows = left;
  if (where) rows = rows.where((row) => row[where.column].gt(where.above));
  if (join) {
    const algorithm = join.inKeyOrder && { using: 'sort-merge' };
    rows = rows.join(right, { on: { [join.left]: join.right }, ...algorithm });
  }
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
