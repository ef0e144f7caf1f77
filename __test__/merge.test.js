import test from 'ava';
import { desc, types } from 'spillway';
import { runProgram } from './support/child.js';
import { MiB, times } from './support/data.js';
import { assertRecovered, fromValues, openDb, valuesOf } from './support/database.js';
import { newFolder } from './support/files.js';

const withUlimit = process.platform === 'win32' ? test.serial.skip : test.serial;

withUlimit('1,000 materialized runs merge in a process of 64 descriptors', async (t) => {
  const options = { memory: 16 * MiB, threads: 2, tempDir: newFolder() };
  const input = { runs: 1000, runLength: 40, options };
  const { inPlace, stats } = await runProgram('merged-runs.js', input, { ulimit: '-n 64' });
  t.is(inPlace, 40_000);
  t.true(stats.spilledBytes > 0 && stats.memory.peak <= options.memory);
  t.like(stats, { memory: { used: 0 }, activeQueries: 0 });
});

test('ties go by input, and an empty input adds nothing', async (t) => {
  const db = await openDb(t);
  const input = (name, keys) =>
    db.from(
      keys.map((key, i) => ({ key, v: name + i })),
      { key: types.int().nullable(), v: types.string() },
    );
  const inputs = [input('a', [2, 1, 1, null]), input('b', []), input('c', [3, 1, null])];
  const merged = await valuesOf(db.merge(inputs, desc('key')));
  t.deepEqual(merged, ['c0', 'a0', 'a1', 'a2', 'c1', 'a3', 'c2']);
});

// The first row of a frame or of a morsel must be checked against the last of the one before.
for (const row of [2, 1025, 16_385, 50_000]) {
  test(`an input that is out of order at row ${row} is BAD_INPUT`, async (t) => {
    const db = await openDb(t);
    const values = times(50_000, (i) => (i === row - 1 ? -1 : i));
    const inputs = [[1, 2], values].map((some) => fromValues(db, some, types.int()));
    const merged = db.merge(inputs, 'v');
    await t.throwsAsync(merged.toArray(), { code: 'BAD_INPUT', message: /input 2\b/ });
    t.like(await t.throwsAsync(merged.count()), { code: 'BAD_INPUT', row });
    await assertRecovered(t, db);
  });
}
