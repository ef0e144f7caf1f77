/**
 * An engine's module exports `version()` and `run(job)`, which opens the engine, writes the query's
 * result to `output` as CSV, and closes it again.
 *
 * @typedef {object} Job
 * @property {import('../workloads.js').Query} query
 * @property {string} data The folder that holds the query's tables.
 * @property {string} output
 * @property {string} memory Spillway's budget. The peers have none.
 * @property {number} threads
 * @property {string} [variant] What follows the colon in a name such as `polars:in-memory`.
 */

export const ENGINES = ['spillway', 'duckdb', 'polars'];

/** Imports only the named engine, so that a process pays for no other. */
export async function loadEngine(name) {
  const [engine, variant] = name.split(':');
  if (!ENGINES.includes(engine)) throw new RangeError(`unknown engine ${engine}; try ${ENGINES}`);
  const { run, version } = await import(`./${engine}.js`);
  return { version: version(), run: (job) => run({ ...job, variant }) };
}
