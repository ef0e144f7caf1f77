// Queries from files to a file, timed from opening the engine to closing it.

import { bulk, compareResults, observeSession } from './bulk.js';
import { inputTables, queryFor } from './queries.js';

export const FILES = {
  sort: fileQuery('sort', { target: 3 }),
  join: fileQuery('join', { target: 2 }),
  group: fileQuery('group', { target: 2 }),
  filter: fileQuery('filter', { target: 2 }),
  top: fileQuery('top', { target: 2 }),
};

function fileQuery(name, { target }) {
  return (size) => fileWorkload(queryFor(name, size), { target });
}

/** @returns {import('./index.js').Workload} */
export function fileWorkload(query, { target }) {
  return {
    ...bulk(query.from, ['duckdb', 'polars']),
    target,
    files: inputTables(query),
    measure: (job) => observeSession(job, (engine) => engine.write(query, job.output)),
    compare: (jobs) =>
      compareResults(
        query,
        jobs.map(({ output }) => output),
      ),
  };
}
