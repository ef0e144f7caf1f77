// Sorts a file that is hundreds of times the budget, and fails unless the result is right and the
// process stayed within its memory. The data folder needs room for about four times the file.

import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ensureFile } from './data/table.js';
import { measureInFreshProcess } from './harness/fresh-process.js';
import { formatMebibytes, formatSeconds, markdownTable } from './harness/markdown.js';
import { bytes, list, MACHINE_OPTIONS, readOptions } from './harness/options.js';
import { assertStablySorted, fingerprint } from './harness/sort-check.js';
import { queryFor } from './workloads.js';

const ALLOWED_OVER_BUDGET = bytes('16MiB');
const APPROXIMATE_ROW_BYTES = 77;

const { size, budgets, ...machine } = readOptions({
  size: { help: 'of the input', default: '5GB', parse: bytes },
  budgets: {
    help: 'one sort for each',
    default: '16MiB,64MiB',
    parse: (text) => list(text).map((memory) => ({ memory, budgetBytes: bytes(memory) })),
  },
  ...MACHINE_OPTIONS,
});
const job = { suite: 'ties', workload: 'sort', rows: Math.ceil(size / APPROXIMATE_ROW_BYTES) };
const query = queryFor(job.suite, job.workload, job.rows);

const input = await ensureFile(query.from, machine.data);
console.error(`reading ${input}`);
const expected = await fingerprint(input, query.from.columns);

const results = [];
for (const { memory, budgetBytes } of budgets) {
  const { seconds, growthBytes, stallMs } = await sortAndCheck(memory);
  const allowedBytes = budgetBytes + ALLOWED_OVER_BUDGET;
  const withinMemory = growthBytes <= allowedBytes;
  if (!withinMemory) process.exitCode = 1;
  results.push({
    budget: memory,
    time: formatSeconds(seconds),
    growth: formatMebibytes(growthBytes),
    allowed: `${formatMebibytes(allowedBytes)}, ${withinMemory ? 'kept' : 'EXCEEDED'}`,
    'longest stall': `${Math.ceil(stallMs)} ms`,
  });
}

const gigabytes = (statSync(input).size / 1e9).toFixed(2);
console.log(
  `${job.rows.toLocaleString('en')} rows (${gigabytes} GB), sorted correctly and stably.`,
);
console.log(`\n${markdownTable(results)}`);

async function sortAndCheck(memory) {
  const output = join(machine.data, 'large-sort-output.csv');
  console.error(`sorting in ${memory}`);
  const cost = measureInFreshProcess({ ...job, ...machine, engine: 'spillway', memory, output });
  console.error(`checking, after ${formatSeconds(cost.seconds)}`);
  await assertStablySorted(output, query, expected);
  rmSync(output);
  return cost;
}
