// What the workloads that run on engines/ have in common.

import { withEngine } from '../engines/index.js';
import { createDatabase } from '../harness/databases.js';
import { observe } from '../harness/observe.js';

export function bulk({ rows }, peers = []) {
  return { rows, memory: '64MiB', adapters: 'engines', engines: ['spillway', ...peers] };
}

/** The cost of `work`, from opening the engine to closing it. */
export function observeSession(job, work) {
  return observe(() => withEngine(job, work));
}

/** The same, in a new database that is left as the job's output. */
export function observeLoad(job, work) {
  return observeSession({ ...job, database: createDatabase(job.output) }, work);
}

export async function compareResults(query, files) {
  // The comparison uses DuckDB, which must stay out of the processes that measure other engines.
  const { assertSameAnswers } = await import('../harness/same-answers.js');
  await assertSameAnswers(query, files);
}
