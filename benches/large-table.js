// Loads, indexes and sorts a table that is many times the budget, then fills large lists of both
// extreme shapes. It fails unless every result is right and every step stayed within its memory.
// The data folder needs room for about five times the table's CSV file.

import { mkdirSync, mkdtempSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { APPROXIMATE_ORDER_BYTES } from './data/orders.js';
import { ensureFile } from './data/table.js';
import { judgeMemory } from './harness/budget.js';
import { remove, sizeOf } from './harness/databases.js';
import { measureInFreshProcess } from './harness/fresh-process.js';
import { formatCount, formatGigabytes, markdownTable } from './harness/markdown.js';
import {
  bytes,
  choose,
  list,
  MACHINE_OPTIONS,
  positiveInteger,
  readOptions,
  validSize,
} from './harness/options.js';
import { assertSameRows, assertStablySorted, fingerprint } from './harness/sort-check.js';
import { manyShortLists, oneLongList, RECENT, SHORT_LIST_LENGTH } from './workloads/limits.js';
import { queryFor } from './workloads/queries.js';

const PARTS = {
  table: () => checkTable({ suite: 'ties', rows: Math.ceil(size / APPROXIMATE_ORDER_BYTES) }),
  'long-list': () => checkLists('long-list', oneLongList(elements)),
  'short-lists': () => checkLists('short-lists', manyShortLists(lists * SHORT_LIST_LENGTH)),
};

const { only, size, elements, lists, memory, ...machine } = readOptions({
  only: {
    help: 'parts',
    default: Object.keys(PARTS).join(),
    parse: (text) => list(text).map((name) => choose('part', name, PARTS)),
  },
  size: { help: "of the table's CSV file", default: '5GB', parse: bytes },
  elements: { help: 'in the long list', default: '20000000', parse: positiveInteger },
  lists: { help: 'short ones, of three elements', default: '1000000', parse: positiveInteger },
  memory: { help: 'the budget', default: '64MiB', parse: validSize },
  ...MACHINE_OPTIONS,
});

mkdirSync(machine.data, { recursive: true });
const folder = mkdtempSync(join(machine.data, 'large-table-'));
const database = join(folder, 'database');
const output = join(folder, 'output.csv');

const steps = [];
for (const check of only) {
  await check();
  remove(database);
}
// After a failure the folder stays, as the evidence.
remove(folder);
console.log(`Every result is right.\n\n${markdownTable(steps)}`);

async function checkTable(job) {
  const query = queryFor('sort', job);
  const { columns } = query.from;
  const input = await ensureFile(query.from, machine.data);
  const position = columns.findIndex(({ name }) => name === RECENT.column);
  const isRecent = (cells) => Number(cells[position]) > RECENT.above;
  console.error(`reading ${input} (${formatGigabytes(statSync(input).size)})`);
  const expected = await fingerprint(input, columns);
  const expectedRecent = await fingerprint(input, columns, { only: isRecent });

  step('load', { ...job, output: database });
  step('large-index', { ...job, database });
  step('large-verify', { ...job, database });
  step('large-lookup', { ...job, database, output });
  assertSameRows(output, await fingerprint(output, columns), expectedRecent);
  step('large-sort', { ...job, database, output });
  await assertStablySorted(output, query, expected);
}

async function checkLists(name, table) {
  const { rows, columns } = table;
  const expected = await fingerprint(await ensureFile(table, machine.data), columns);

  step(`${name}-add`, { rows, output: database });
  step(`${name}-read`, { rows, database, output });
  // A tie on `owner` is a list, and the check wants ties in order of `id`, which is the lists' key.
  const byOwner = { from: table, orderBy: [{ column: 'owner', descending: false }] };
  await assertStablySorted(output, byOwner, expected);
}

function step(workload, job) {
  console.error(`running ${workload}`);
  const cost = measureInFreshProcess({ ...job, ...machine, workload, memory });
  steps.push({
    step: workload,
    rows: formatCount(job.rows),
    database: formatGigabytes(sizeOf(database)),
    ...judgeMemory(cost, memory),
  });
}
