// Engines run queries, over CSV files or over stored tables. Each module here exports `version()`
// and `open(job)`, which gives a session.

import { withAdapter } from '../harness/adapters.js';

/**
 * @typedef {object} Session
 * @property {(query: import('../workloads/queries.js').Query, output: string) => unknown} write
 *   Writes the result in the query's format. It reads the job's `database` if there is one, and else files.
 * @property {(table: import('../data/table.js').Table) => unknown} [load] Stores the table's CSV
 *   file durably, with no key.
 * @property {() => unknown} close
 */

/** Opens the job's engine, lends the session to `use`, and closes it. */
export const withEngine = (job, use) => withAdapter('engines', job, use);
