// Times Spillway beside its peers, checks that their answers are equal, and prints the results as
// Markdown. Progress goes to standard error.

import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEngine } from './harness/adapters.js';
import { remove } from './harness/databases.js';
import { measureInFreshProcess } from './harness/fresh-process.js';
import { prepareInputs } from './harness/inputs.js';
import { formatSeconds } from './harness/markdown.js';
import {
  JOB_OPTIONS,
  list,
  path,
  positiveInteger,
  readOptions,
  REBUILD_OPTION,
} from './harness/options.js';
import { describeMachine, report } from './harness/report.js';
import { ENGINES, expandFamilies, FAMILIES, workloadFor } from './workloads/index.js';

const familyHelp = ([family, workloads]) => `${family} (${Object.keys(workloads).join(', ')})`;

const options = readOptions({
  only: {
    help: `families or workloads: ${Object.entries(FAMILIES).map(familyHelp).join(', ')}`,
    parse: (text) => expandFamilies(list(text)),
  },
  engines: { help: 'contenders', default: ENGINES.join(), parse: engineList },
  runs: { help: 'fresh processes for each of them', default: '5', parse: positiveInteger },
  json: { help: 'file for every measurement', parse: path },
  ...REBUILD_OPTION,
  ...JOB_OPTIONS,
});
const { only = everyWorkload(options.suite), engines, runs, json, rebuild, ...shared } = options;

const workloads = only.map((name) => [name, workloadFor(name, shared)]);
mkdirSync(shared.data, { recursive: true });
const results = [];
for (const [name, workload] of workloads) {
  const { rows, target, mean, leftOut } = workload;
  const memory = shared.memory ?? workload.memory;
  const jobs = engines
    .filter((engine) => workload.engines.includes(parseEngine(engine).name))
    .map((engine) => ({ ...shared, workload: name, engine, memory }));
  if (jobs.length === 0) continue;
  for (const job of jobs) await prepareInputs(workload, job, rebuild);
  const contenders = await race(name, workload, jobs);
  results.push({ workload: name, rows, memory, target, mean, leftOut, contenders });
}
if (results.length === 0) throw new RangeError(`${engines} takes part in none of ${only}`);

console.log(report(results, options));
if (json) {
  writeFileSync(json, JSON.stringify({ machine: describeMachine(), options, results }, null, 2));
}

function engineList(text) {
  const unknown = list(text).find((engine) => !ENGINES.includes(parseEngine(engine).name));
  if (unknown === undefined) return list(text);
  throw new RangeError(`unknown engine ${unknown}; try ${ENGINES.join(', ')}`);
}

function everyWorkload(suite) {
  return expandFamilies(suite === 'orders' ? Object.keys(FAMILIES) : ['files', 'tables']);
}

/** The engines take turns, so that a slow spell of the machine falls on all of them. */
async function race(name, workload, jobs) {
  const folder = mkdtempSync(join(shared.data, `${name}-`));
  const contenders = jobs.map(({ engine }) => ({ engine, costs: [] }));

  for (let run = 1; run <= runs; run++) {
    // Only the first run's outputs are kept and compared: left lying, they would be flushed to disk
    // during another engine's turn.
    const comparing = run === 1 && jobs.length > 1;
    const finished = jobs.map((job, index) => {
      const output = join(folder, job.engine.replace(':', '-'));
      const cost = measureInFreshProcess({ ...job, output });
      contenders[index].costs.push(cost);
      console.error(`${name} ${run}/${runs}: ${job.engine} ${formatSeconds(cost.seconds)}`);
      if (!comparing) remove(output);
      return { ...job, ...cost, output };
    });
    if (comparing) await workload.compare(finished);
    for (const { output } of finished) remove(output);
  }
  // After a failure the folder stays, as the evidence.
  remove(folder);
  return contenders;
}
