// The pool's own count could miss an allocation, so these ask the operating system.

import test from 'ava';
import { runProgram } from './support/child.js';
import { newFileOfLines } from './support/csv.js';
import { MiB, scramble } from './support/data.js';
import { newPath } from './support/files.js';
import { OPTIONS as options, newDbPath } from './support/store.js';

const rows = 1e6;
const ALLOWANCE = 16 * MiB;

// The JavaScript heap is outside the budget, so its young generation is kept from growing.
const env = { NODE_OPTIONS: '--max-semi-space-size=1' };

const input = newFileOfLines(
  'key,amount,text',
  rows,
  (i) =>
    `${scramble(i)},${i % 1000}.5,an ordinary note about order number ${i} and what became of it`,
);
const files = { input, path: newDbPath(), output: newPath() };

// Each job works on the file that the one before it left.
for (const job of ['load', 'index', 'sort', 'update', 'serve', 'maintain']) {
  test.serial(
    `${job}: a table of five times the budget grows by at most 16 + 16 MiB`,
    async (t) => {
      const { result, growth, stats } = await runProgram(
        'table-memory.js',
        { job, rows, options, ...files },
        { env },
      );
      t.is(result, rows);
      t.true(stats.memory.peak <= options.memory);
      t.true(growth <= options.memory + ALLOWANCE, `grew by ${growth / MiB} MiB`);
    },
  );
}
