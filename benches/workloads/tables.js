// Loading a CSV file into a durable table, and queries from stored tables to a CSV file.

import { join } from 'node:path';
import { ensureFile } from '../data/table.js';
import { withEngine } from '../engines/index.js';
import { observe } from '../harness/observe.js';
import { bulk, compareResults, observeLoad } from './bulk.js';
import { queryFor, tablesOf } from './queries.js';

const PEERS = ['duckdb'];

export const TABLES = {
  load,
  'table-sort': tableQuery('sort', { target: 3 }),
  'table-join': tableQuery('join', { target: 2 }),
  'table-group': tableQuery('group', { target: 2 }),
  'table-filter': tableQuery('filter', { target: 1 }),
  'table-top': tableQuery('top', { target: 2 }),
  'merge-join': tableQuery('merge', { target: 1 }),
};

function load(size) {
  const [table] = tablesOf(size);
  return {
    ...bulk(table, PEERS),
    target: 2,
    files: [table],
    // Closing counts, since an engine may put off work until then.
    measure: (job) => observeLoad(job, (engine) => engine.load(table)),
    async compare(jobs) {
      const everything = { from: table };
      const copyOf = ({ output }) => join(output, 'stored.csv');
      for (const job of jobs) {
        const reopened = { ...job, database: job.output };
        await withEngine(reopened, (engine) => engine.write(everything, copyOf(job)));
      }
      await compareResults(everything, jobs.map(copyOf));
    },
  };
}

function tableQuery(name, { target }) {
  return (size) => ({ ...storedQuery(queryFor(name, size), tablesOf(size)), target });
}

/** A query on a database that holds `tables`. */
export function storedQuery(query, tables) {
  return {
    ...bulk(query.from, PEERS),
    database: databaseOf(tables),
    // Opening does not count: it would be much of the shortest query's time.
    measure: (job) => withEngine(job, (engine) => observe(() => engine.write(query, job.output))),
    compare: (jobs) =>
      compareResults(
        query,
        jobs.map(({ output }) => output),
      ),
  };
}

function databaseOf(tables) {
  return {
    name: `${tables[0].name}-${tables[0].rows}`,
    build: (job) =>
      withEngine(job, async (engine) => {
        for (const table of tables) {
          await ensureFile(table, job.data);
          await engine.load(table);
        }
      }),
  };
}
