import { asc, count, desc, open as openDatabase, t } from '../../dist/index.js';
import { pathOf } from '../data/table.js';
import { choose } from '../harness/options.js';
import { packageVersion } from '../harness/versions.js';
import { inputTables } from '../workloads/queries.js';

const READERS = {
  csv: (db, path, schema) => db.csv(path, { schema }),
  ndjson: (db, path, schema) => db.ndjson(path, { schema }),
  parquet: (db, path, schema) => db.parquet(path, { schema }),
  txt: (db, path) => db.lines(path),
};

/** Whether files are read with their schema. */
const VARIANTS = { declared: schemaOf, inferred: () => undefined };

export const version = () => packageVersion('..');

/** @returns {Promise<import('./index.js').Session>} */
export async function open(job) {
  const db = await connect(job);
  const schemaFor = choose('variant', job.variant ?? 'declared', VARIANTS);
  const file = (table) =>
    READERS[table.format ?? 'csv'](db, pathOf(table, job.data), schemaFor(table));
  const stored = (table, options) => db.table(table.name, schemaOf(table), options);
  const scan = job.database ? stored : file;
  return {
    async write(query, output) {
      const tables = await Promise.all(inputTables(query).map((table) => scan(table)));
      const rows = query.written?.spillway(tables, { count, desc }) ?? translate(query, ...tables);
      await (query.to === 'parquet' ? rows.writeParquet(output) : rows.writeCsv(output));
    },
    load: async (table) => (await stored(table)).insertMany(file(table)),
    close: () => db.close(),

    // For workloads/limits.js, where there are no peers.
    index: (table, column) => stored(table, { indexes: { [column]: { on: [column] } } }),
    verify: () => db.verify(),
    loadLists: async (table) => (await listsOf(db, table)).addMany(file(table)),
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

function translate({ countsWords, where, join, group, select, orderBy, limit }, left, right) {
  let rows = left;
  if (countsWords) {
    const words = rows.select((row) => ({ word: row.line.split(' ') })).explode('word');
    rows = words.groupBy('word').aggregate(() => ({ n: count() }));
  }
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
