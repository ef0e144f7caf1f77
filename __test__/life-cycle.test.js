// After any way out of a query, its memory, descriptors and files are given back.

import { getEventListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import test from 'ava';
import { SpillwayError, open } from 'spillway';
import { WIDE_ROWS, Wide, endlessWideRows, fromWideRows, wideRow } from './support/data.js';
import { assertRecovered, assertReleased, assertSpilled, openDb } from './support/database.js';
import { filesBeside, newFolder, newPath, openFilesIn } from './support/files.js';

const CLOSED = { instanceOf: SpillwayError, code: 'CLOSED' };

const OPERATORS = {
  sort: (rows) => rows.orderBy('id'),
  join: (rows, db) => rows.join(fromWideRows(db), { on: 'id', kind: 'left', suffix: '2' }),
  group: (rows) => rows.groupBy('id').aggregate((r) => ({ text: r.text.max() })),
};

/** Endless rows that call `stop` once there have been more than fit the budget. */
const stoppingAfterSpill = (db, stop) =>
  db.from(
    endlessWideRows((i) => i === 2 * WIDE_ROWS && stop()),
    Wide,
  );

async function drain(iterator) {
  while (!(await iterator.next()).done);
}

for (const [name, operator] of Object.entries(OPERATORS)) {
  test.serial(`a break frees a spilled ${name}`, async (t) => {
    const db = await openDb(t);
    for await (const row of operator(fromWideRows(db), db)) {
      t.like(row, wideRow(row.id));
      t.is(db.stats().activeQueries, 1);
      break;
    }
    assertSpilled(t, db);
    assertReleased(t, db);
  });

  test.serial(`a throw frees a spilled ${name}`, async (t) => {
    const db = await openDb(t);
    await t.throwsAsync(
      async () => {
        for await (const batch of operator(fromWideRows(db), db).batches()) {
          throw new Error(`gave up after ${batch.length} rows`);
        }
      },
      { message: /gave up/ },
    );
    assertSpilled(t, db);
    assertReleased(t, db);
  });

  test.serial(`an abort in the middle of a ${name} rejects with its reason`, async (t) => {
    const db = await openDb(t);
    const [controller, reason, path] = [new AbortController(), new Error('enough'), newPath()];
    const rows = stoppingAfterSpill(db, () => controller.abort(reason));
    await t.throwsAsync(operator(rows, db).writeCsv(path, { signal: controller.signal }), {
      is: reason,
    });
    t.deepEqual(filesBeside(path), []);
    assertSpilled(t, db);
    await assertRecovered(t, db);
  });

  test.serial(`close() from a source in the middle of a ${name} rejects it`, async (t) => {
    const db = await openDb(t);
    const path = newPath();
    let closing;
    const rows = stoppingAfterSpill(db, () => (closing = db.close()));
    await t.throwsAsync(operator(rows, db).writeCsv(path), CLOSED);
    await closing;
    t.deepEqual(filesBeside(path), []);
    assertReleased(t, db);
  });
}

test.serial('close() frees an iterator that was left open, which then rejects', async (t) => {
  const tempDir = newFolder();
  const db = await open({ memory: '16MiB', tempDir });
  const iterator = fromWideRows(db).orderBy('id')[Symbol.asyncIterator]();
  t.deepEqual((await iterator.next()).value, wideRow(0));
  if (process.platform === 'linux') t.notDeepEqual(openFilesIn(tempDir), []);
  await db.close();
  if (process.platform === 'linux') t.deepEqual(openFilesIn(tempDir), []);
  t.like(db.stats(), { memory: { used: 0 }, activeQueries: 0 });
  await t.throwsAsync(drain(iterator), CLOSED);
});

test.serial('close() may be awaited inside a loop', async (t) => {
  const db = await openDb(t);
  await t.throwsAsync(async () => {
    for await (const row of fromWideRows(db).orderBy('id')) if (row.id === 5) await db.close();
  }, CLOSED);
  assertReleased(t, db);
});

test.serial('close() twice at once rejects every running query, and later ones', async (t) => {
  const db = await openDb(t);
  const query = db.from(() => endlessWideRows(), Wide).orderBy('id');
  const running = [query.toArray(), query.toArray()].map((work) => t.throwsAsync(work, CLOSED));
  while (db.stats().spilledBytes === 0) await setImmediate();
  await Promise.all([db.close(), db.close(), ...running]);
  await t.throwsAsync(query.count(), CLOSED);
  assertReleased(t, db);
});

test('neither an abort nor close() waits for a source that is stuck', async (t) => {
  const db = await openDb(t);
  const stuckAfter = (stop) =>
    db.from(async function* () {
      yield wideRow(0);
      setImmediate().then(stop);
      await new Promise(() => {});
    }, Wide);
  const controller = new AbortController();
  const aborted = stuckAfter(() => controller.abort()).toArray({ signal: controller.signal });
  await t.throwsAsync(aborted, { any: true, name: 'AbortError' });
  await t.throwsAsync(stuckAfter(() => db.close()).toArray(), CLOSED);
  assertReleased(t, db);
});

test('a signal that is already aborted stops every kind of result before it reads', async (t) => {
  const db = await openDb(t);
  const reason = new Error('never mind');
  const [options, path] = [{ signal: AbortSignal.abort(reason) }, newPath()];
  const query = db.from(() => t.fail('the source was opened'), Wide);
  for (const run of [
    () => query.toArray(options),
    () => query.first(options),
    () => query.count(options),
    () => query.writeCsv(path, options),
    () => drain(query.batches(options)[Symbol.asyncIterator]()),
  ]) {
    await t.throwsAsync(run, { is: reason }, String(run));
  }
  t.deepEqual(filesBeside(path), []);
});

test.serial('an abort stops its own query and no other', async (t) => {
  const db = await openDb(t);
  const controller = new AbortController();
  const doomed = stoppingAfterSpill(db, () => controller.abort()).orderBy('id');
  const [rows] = await Promise.all([
    fromWideRows(db, 3 * WIDE_ROWS)
      .orderBy('text')
      .select('id')
      .toArray(),
    t.throwsAsync(doomed.toArray({ signal: controller.signal }), { any: true, name: 'AbortError' }),
  ]);
  t.true(rows.length === 3 * WIDE_ROWS && rows.every((row, i) => row.id === i));
  assertReleased(t, db);
});

test('a finished query stops listening to its signal', async (t) => {
  const { signal } = new AbortController();
  await fromWideRows(await openDb(t), 10).toArray({ signal });
  t.deepEqual(getEventListeners(signal, 'abort'), []);
});

test('a query closes its input file, whether or not it reads it all', async (t) => {
  const db = await openDb(t);
  const path = newPath();
  await fromWideRows(db).writeCsv(path);
  t.is(await db.csv(path).count(), WIDE_ROWS);
  t.deepEqual(await db.csv(path, { schema: Wide }).first(), wideRow(0));
  if (process.platform === 'linux') t.deepEqual(openFilesIn(path), []);
  assertReleased(t, db);
});
