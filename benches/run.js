// Times Spillway beside its peers, checks that their answers are equal, and prints the results as
// Markdown. Progress goes to standard error.

import { createReadStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { ensureFile } from './data/table.js';
import { ENGINES } from './engines/index.js';
import { measureInFreshProcess } from './harness/fresh-process.js';
import { formatSeconds } from './harness/markdown.js';
import { JOB_OPTIONS, list, path, positiveInteger, readOptions } from './harness/options.js';
import { describeMachine, report } from './harness/report.js';
import { assertSameAnswers } from './harness/same-answers.js';
import { inputTables, queryFor, TARGETS } from './workloads.js';

const options = readOptions({
  only: { help: 'workloads', default: Object.keys(TARGETS).join(), parse: list },
  engines: { help: 'contenders', default: ENGINES.join(), parse: list },
  runs: { help: 'fresh processes for each of them', default: '5', parse: positiveInteger },
  json: { help: 'file for every measurement', parse: path },
  ...JOB_OPTIONS,
});
const { only, engines, runs, json, ...job } = options;

const queries = only.map((workload) => [workload, queryFor(job.suite, workload, job.rows)]);
const results = [];
for (const [workload, query] of queries) {
  await prepareInputs(query);
  results.push({ workload, rows: query.from.rows, contenders: await race(workload, query) });
}
console.log(report(results, options));
if (json) {
  writeFileSync(json, JSON.stringify({ machine: describeMachine(), options, results }, null, 2));
}

/** Reads each input through, so that the first contender does not fill the cache for the rest. */
async function prepareInputs(query) {
  for (const table of inputTables(query)) {
    const file = await ensureFile(table, job.data);
    await finished(createReadStream(file, { highWaterMark: 1 << 20 }).resume());
  }
}

/** The engines take turns, so that a slow spell of the machine falls on all of them. */
async function race(workload, query) {
  const folder = mkdtempSync(join(job.data, `${workload}-`));
  const outputOf = (engine) => join(folder, `${engine.replace(':', '-')}.csv`);
  const contenders = engines.map((engine) => ({ engine, costs: [] }));

  for (let run = 1; run <= runs; run++) {
    // Only the first run's outputs are kept and compared: left lying, they would be flushed to disk
    // during another engine's turn.
    const comparing = run === 1 && engines.length > 1;
    for (const { engine, costs } of contenders) {
      const cost = measureInFreshProcess({ ...job, engine, workload, output: outputOf(engine) });
      costs.push(cost);
      console.error(`${workload} ${run}/${runs}: ${engine} ${formatSeconds(cost.seconds)}`);
      if (!comparing) rmSync(outputOf(engine));
    }
    if (comparing) {
      const outputs = engines.map(outputOf);
      await assertSameAnswers(query, outputs.at(-1), outputs.slice(0, -1));
      for (const output of outputs) rmSync(output);
    }
  }
  // After a failure the folder stays, as the evidence.
  rmSync(folder, { recursive: true });
  return contenders;
}
