import { totalmem } from 'node:os';
import test from 'ava';
import * as spillway from 'spillway';
import { runProgram } from './support/child.js';
import { MiB, WIDE_ROWS, fromWideRows } from './support/data.js';
import { assertRecovered, assertSpilled, openDb } from './support/database.js';
import { newPath } from './support/files.js';

const { open } = spillway;

test('`import` gives the types under both names', (t) => {
  t.is(typeof spillway.t.int, 'function');
  t.is(spillway.t, spillway.types);
});

test('`require` gives the same working package as `import`', async (t) => {
  t.deepEqual(await runProgram('require.cjs'), { rows: [{ v: 2 }, { v: 1 }], sameClasses: true });
});

test('a new database holds nothing', async (t) => {
  const db = await openDb(t);
  t.like(db.stats(), { memory: { budget: 16 * MiB, used: 0 }, spilledBytes: 0, activeQueries: 0 });
});

test('the budget is bytes, or text in binary or decimal units', async (t) => {
  const budgets = [
    [20_000_000, 20_000_000],
    ['16MiB', 16 * MiB],
    ['100MB', 1e8],
    ['1GB', 1e9],
    ['2GiB', 2048 * MiB],
  ];
  for (const [memory, bytes] of budgets) {
    t.is((await openDb(t, { memory })).stats().memory.budget, bytes);
  }
});

test('the default budget is at most a quarter of the machine and at most 1 GiB', async (t) => {
  const db = await open();
  t.teardown(() => db.close());
  const { budget } = db.stats().memory;
  t.true(budget >= 16 * MiB && budget <= Math.min(1024 * MiB, totalmem() / 4), `${budget} bytes`);
});

for (const [options, name] of [
  [{ memory: 16 * MiB - 1 }, 'memory'],
  [{ memory: '1MiB' }, 'memory'],
  [{ memory: 'plenty' }, 'memory'],
  [{ memory: NaN }, 'memory'],
  [{ threads: 0 }, 'threads'],
  [{ threads: 1.5 }, 'threads'],
  [{ threads: 'two' }, 'threads'],
  [{ maxSpill: -1 }, 'maxSpill'],
  [{ tempDir: 7 }, 'tempDir'],
  [{ memroy: '64MiB' }, 'memroy'],
]) {
  test(`open refuses ${name}: ${options[name]}, naming the option`, async (t) => {
    const error = await t.throwsAsync(async () => open(options), { message: new RegExp(name) });
    t.true(error instanceof TypeError || error instanceof RangeError);
  });
}

test('a missing path is never taken for a temporary database', async (t) => {
  await t.throwsAsync(async () => open(''), { instanceOf: TypeError });
  await t.throwsAsync(async () => open(undefined, { threads: 1 }), { instanceOf: TypeError });
});

test('disposing closes the database', async (t) => {
  const db = await openDb(t);
  const query = fromWideRows(db, 1);
  await db[Symbol.asyncDispose]();
  await t.throwsAsync(query.toArray(), { code: 'CLOSED' });
});

test('work that fits the budget does not spill', async (t) => {
  const db = await openDb(t, { memory: '256MiB' });
  t.is((await fromWideRows(db).orderBy('id').toArray()).length, WIDE_ROWS);
  t.is(db.stats().spilledBytes, 0);
  t.true(db.stats().memory.peak > WIDE_ROWS * 1024, 'the peak counts the rows that were held');
});

test('spilledBytes adds up over queries', async (t) => {
  const db = await openDb(t);
  const sorted = fromWideRows(db).orderBy('id');
  await sorted.toArray();
  assertSpilled(t, db);
  const once = db.stats().spilledBytes;
  await sorted.toArray();
  t.true(db.stats().spilledBytes > once);
});

test('spilling past maxSpill fails with LIMIT', async (t) => {
  const db = await openDb(t, { maxSpill: '2MiB' });
  await t.throwsAsync(fromWideRows(db).orderBy('id').toArray(), {
    code: 'LIMIT',
    message: /maxSpill/,
  });
  await assertRecovered(t, db);
});

test('maxSpill caps what is on disk at once, not the total', async (t) => {
  const db = await openDb(t, { maxSpill: 64 * MiB });
  for (let run = 0; run < 6; run++) await fromWideRows(db).orderBy('id').toArray();
  t.true(db.stats().spilledBytes > 64 * MiB);
});

test('a tempDir that does not exist is an IO error naming it', async (t) => {
  const spill = async () => {
    const db = await openDb(t, { tempDir: newPath('nowhere') });
    await fromWideRows(db).orderBy('id').toArray();
  };
  await t.throwsAsync(spill, { code: 'IO', message: /nowhere/ });
});
