// How the engine lives in a process: its limits, its workers and its exit.

import test from 'ava';
import { runProgram } from './support/child.js';
import { MiB, WIDE_ROWS } from './support/data.js';
import { filesBeside, newFolder, newPath } from './support/files.js';

const options = { memory: 16 * MiB, threads: 2, tempDir: newFolder() };
const withUlimit = process.platform === 'win32' ? test.serial.skip : test.serial;

withUlimit('a sort of many more runs than the process has descriptors', async (t) => {
  // No run outgrows the budget, so this makes at least 128, and more where threads divide it.
  const [rowBytes, length] = [16 * 1024, 128 * 1024];
  const input = { rowBytes, length, options: { ...options, threads: 4 } };
  const { inPlace, stats } = await runProgram('many-runs.js', input, { ulimit: '-n 64' });
  t.is(inPlace, length);
  t.true(stats.spilledBytes > rowBytes * length - options.memory);
  t.true(stats.memory.peak <= options.memory);
});

withUlimit('a full disk during a spill or an export is IO, and leaves no file', async (t) => {
  const output = newPath();
  t.deepEqual(await runProgram('full-disk.js', { output, options }, { ulimit: '-f 64' }), {
    spill: 'IO',
    write: 'IO',
    afterwards: 10,
    used: 0,
  });
  t.deepEqual(filesBeside(output), []);
});

test.serial('a program that never closes exits when idle, and not before', async (t) => {
  const output = newPath();
  t.like(await runProgram('never-closes.js', { output, options }), { rows: WIDE_ROWS });
  t.deepEqual(filesBeside(output), ['output.csv']);
});

test.serial('an iterator that is dropped is freed once it is collected', async (t) => {
  const { held, collected } = await runProgram('dropped-iterator.js', { options });
  t.true(held.activeQueries === 1 && held.spilledBytes > 0);
  t.like(collected, { memory: { used: 0 }, activeQueries: 0 });
});

test.serial('the process outlives 200 workers that are terminated as they sort', async (t) => {
  t.deepEqual(await runProgram('terminated-workers.js', { workers: 200, options }), {
    terminated: 200,
    id: 7,
  });
});
