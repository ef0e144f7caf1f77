// Shows that small writes do not get dearer as a table grows or ages. It fails if a scattered write
// costs much more in a large table than in a small one, or if updates keep growing the file.

import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { cachedDatabase, createDatabase, remove } from './harness/databases.js';
import { measureInFreshProcess } from './harness/fresh-process.js';
import { prepareInputs } from './harness/inputs.js';
import { formatCount, formatMebibytes, formatStall, markdownTable } from './harness/markdown.js';
import {
  list,
  MACHINE_OPTIONS,
  positiveInteger,
  readOptions,
  REBUILD_OPTION,
} from './harness/options.js';
import { summarize } from './harness/statistics.js';
import { sizesUnderUpdates } from './harness/steady-updates.js';
import { workloadFor } from './workloads/index.js';
import { SINGLE_WRITE_COUNT, SINGLE_WRITES } from './workloads/service.js';

const ALLOWED_COST_RATIO = 1.5;
const ALLOWED_LATE_GROWTH = 1.05;

const {
  rows: sizes,
  runs,
  rounds,
  rebuild,
  ...shared
} = readOptions({
  rows: {
    help: 'tables to compare; the first also takes the steady updates',
    default: '1000000,10000000',
    parse: (text) => list(text).map(positiveInteger),
  },
  runs: { help: 'fresh processes for each table', default: '3', parse: positiveInteger },
  rounds: {
    help: 'of updates, each to a tenth of the rows',
    default: '20',
    parse: positiveInteger,
  },
  memory: { help: 'the budget', default: '128MiB' },
  ...REBUILD_OPTION,
  ...MACHINE_OPTIONS,
});
const jobFor = (workload, rows) => ({
  ...shared,
  engine: 'spillway',
  suite: 'orders',
  workload,
  rows,
});

const costs = [];
for (const workload of Object.keys(SINGLE_WRITES)) costs.push(...(await compareSizes(workload)));
console.log(`${formatCount(SINGLE_WRITE_COUNT)} scattered writes, each awaited before the next:`);
console.log(`\n${markdownTable(costs)}\n`);
console.log(await followFileSize());

/** The tables take turns, so that a slow spell of the disk falls on all of them. */
async function compareSizes(workload) {
  const tables = sizes.map((rows) => ({ job: jobFor(workload, rows), costs: [] }));
  for (const { job } of tables) await prepareInputs(workloadFor(workload, job), job, rebuild);
  for (let run = 1; run <= runs; run++) {
    console.error(`${workload} ${run}/${runs}`);
    for (const { job, costs } of tables) costs.push(measureInFreshProcess(job));
  }
  const summaries = tables.map(({ job, costs }) => ({ rows: job.rows, ...summarize(costs) }));
  return summaries.map(({ rows, seconds, growthBytes, stallMs }) => ({
    workload,
    rows: formatCount(rows),
    'a write': `${Math.round((seconds / SINGLE_WRITE_COUNT) * 1e6)} µs`,
    'against the first': judge(seconds / summaries[0].seconds, ALLOWED_COST_RATIO),
    growth: formatMebibytes(growthBytes),
    'longest stall': formatStall(stallMs),
  }));
}

async function followFileSize() {
  const job = jobFor('single-update', sizes[0]);
  const original = cachedDatabase(workloadFor(job.workload, job).database, job);
  const database = createDatabase(mkdtempSync(join(job.data, 'steady-updates-')), original);
  const bytes = await sizesUnderUpdates({ ...job, database }, rounds);
  // After a failure the database stays, as the evidence.
  remove(database);

  const table = bytes.map((size, round) => ({ round: String(round), file: formatMebibytes(size) }));
  const lateGrowth = bytes.at(-1) / bytes[Math.floor(rounds / 2)];
  return [
    `Steady updates to ${formatCount(job.rows)} rows, which all read back right:`,
    markdownTable(table),
    `Growth over the second half of the rounds: ${judge(lateGrowth, ALLOWED_LATE_GROWTH)}.`,
  ].join('\n\n');
}

function judge(ratio, allowed) {
  if (ratio <= allowed) return `${ratio.toFixed(2)}x`;
  process.exitCode = 1;
  return `${ratio.toFixed(2)}x, OVER ${allowed}x`;
}
