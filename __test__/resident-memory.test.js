// The pool's own count could miss an allocation, so these ask the operating system.

import test from 'ava';
import { runProgram } from './support/child.js';
import { newFileOfLines } from './support/csv.js';
import { MiB, scramble } from './support/data.js';
import { newFolder, newPath } from './support/files.js';

const ROWS = 3e6;
const ALLOWANCE = 16 * MiB;

// About 170 MB, with every key different, so that each job gives as many rows as it reads.
const input = newFileOfLines(
  'key,amount,text',
  ROWS,
  (i) => `${scramble(i)},${i % 1000}.5,an ordinary note about order number ${i}`,
);
const output = newPath();

for (const job of ['sort', 'join', 'group']) {
  for (const [budget, threads] of [
    [16, 2],
    [16, 8],
    [64, 4],
  ]) {
    test.serial(`a ${job} on ${threads} threads grows by at most ${budget} + 16 MiB`, async (t) => {
      const options = { memory: budget * MiB, threads, tempDir: newFolder() };
      const result = await runProgram('resident-memory.js', { job, input, output, options });
      t.is(result.rows, ROWS);
      t.true(result.stats.spilledBytes > 0);
      t.true(result.stats.memory.peak <= options.memory);
      t.true(result.growth <= options.memory + ALLOWANCE, `grew by ${result.growth / MiB} MiB`);
    });
  }
}

test.serial('resident memory levels off over 100,000 small queries', async (t) => {
  const options = { memory: '16MiB', threads: 2 };
  const { rows, resident } = await runProgram('small-queries.js', { queries: 100_000, options });
  t.is(rows, 300_000);
  // The first two fifths let the JavaScript heap reach its working size.
  t.true(resident[4] - resident[1] < 12 * MiB, resident.map((bytes) => bytes / MiB).join(', '));
});
