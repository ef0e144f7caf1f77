// Sorts a file that is hundreds of times the budget, and fails unless the result is right and the
// process stayed within its memory. The data folder needs room for about four times the file.

import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { APPROXIMATE_ORDER_BYTES } from './data/orders.js';
import { ensureFile } from './data/table.js';
import { judgeMemory } from './harness/budget.js';
import { measureInFreshProcess } from './harness/fresh-process.js';
import { formatCount, formatGigabytes, formatSeconds, markdownTable } from './harness/markdown.js';
import { bytes, list, MACHINE_OPTIONS, readOptions, validSize } from './harness/options.js';
import { assertStablySorted, fingerprint } from './harness/sort-check.js';
import { queryFor } from './workloads/queries.js';

const { size, budgets, ...machine } = readOptions({
  size: { help: 'of the input', default: '5GB', parse: bytes },
  budgets: {
    help: 'one sort for each',
    default: '16MiB,64MiB',
    parse: (text) => list(text).map(validSize),
  },
  ...MACHINE_OPTIONS,
});
const job = { suite: 'ties', workload: 'sort', rows: Math.ceil(size / APPROXIMATE_ORDER_BYTES) };
const query = queryFor(job.workload, job);

const input = await ensureFile(query.from, machine.data);
console.error(`reading ${input}`);
const expected = await fingerprint(input, query.from.columns);

const results = [];
for (const memory of budgets) results.push(judgeMemory(await sortAndCheck(memory), memory));

const inputSize = formatGigabytes(statSync(input).size);
console.log(`${formatCount(job.rows)} rows (${inputSize}), sorted correctly and stably.`);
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
