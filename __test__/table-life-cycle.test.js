// Snapshots, and what is left after each way out of a read or a write.

import { dirname } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import test from 'ava';
import { SpillwayError } from 'spillway';
import { assertRows } from './support/compare.js';
import { WIDE_ROWS, Wide, endlessWideRows, times, wideRow, wideRows } from './support/data.js';
import { filesBeside, openFilesIn } from './support/files.js';
import { assertIdle, idleTransaction, idsOf, item, itemsIn } from './support/store.js';
import { newDbPath, openFile, openItems } from './support/store.js';

const CLOSED = { instanceOf: SpillwayError, code: 'CLOSED' };

/** A table too large for a reader to have fetched it all ahead. */
async function openWide(t) {
  const path = newDbPath();
  const db = await openFile(t, path);
  const table = await db.table('wide', Wide, { key: 'id' });
  await table.insertMany(wideRows());
  return { db, path, table };
}

function assertClosed(t, db, path) {
  t.like(db.stats(), { memory: { used: 0 }, activeQueries: 0 });
  t.deepEqual(filesBeside(path), ['data.db']);
  if (process.platform === 'linux') t.deepEqual(openFilesIn(dirname(path)), []);
}

test.serial('a loop sees its snapshot whole, whatever is written meanwhile', async (t) => {
  const { db, table } = await openWide(t);
  const writes = new Map([
    [0, () => table.insert(wideRow(WIDE_ROWS))],
    [1, () => table.updateWhere((r) => r.id.gt(10), { text: 'changed' })],
    [2, () => table.deleteWhere((r) => r.id.gte(0))],
    [3, () => table.insertMany(wideRows(WIDE_ROWS / 2))],
    [4, () => db.dropTable('wide')],
    [5, async () => (await db.table('next', Wide)).insertMany(wideRows())],
  ]);
  const rows = [];
  for await (const row of table) {
    rows.push(row);
    await writes.get(row.id)?.();
  }
  assertRows(t, rows, times(WIDE_ROWS, wideRow));
  await db.verify();
  assertIdle(t, db);
});

test.serial('a query reads all its tables at one moment', async (t) => {
  const { db, items } = await openItems(
    t,
    times(5000, (id) => id),
  );
  const copies = await db.table('copies', await items.schema(), { key: 'id' });
  await copies.insertMany(items);
  const unmatched = items.join(copies, { on: 'id', kind: 'anti' });
  for (let id = 0; id < 100; id++) {
    const moved = db.transaction(() =>
      Promise.all(
        [items, copies].flatMap((table) => [table.delete(id), table.insert(item(-1 - id))]),
      ),
    );
    t.deepEqual(await Promise.all([unmatched.count(), unmatched.count()]), [0, 0]);
    await moved;
  }
});

test.serial('a reader that is left by a break or a throw lets go of its snapshot', async (t) => {
  const { db, table } = await openWide(t);
  for await (const row of table) {
    await setTimeout(5);
    t.true(row.id === 0 && db.stats().oldestSnapshotMs > 0);
    break;
  }
  assertIdle(t, db);
  await t.throwsAsync(async () => {
    for await (const batch of table.batches()) throw new Error(`gave up on ${batch.length} rows`);
  });
  assertIdle(t, db);
});

test.serial('a bulk write that is aborted as it reads leaves nothing', async (t) => {
  const { db, table } = await openWide(t);
  const [controller, reason] = [new AbortController(), new Error('enough')];
  const rows = endlessWideRows((i) => i === WIDE_ROWS && controller.abort(reason));
  await t.throwsAsync(table.upsertMany(rows, { signal: controller.signal }), { is: reason });
  t.is(await table.count(), WIDE_ROWS);
  assertIdle(t, db);
  t.true(await table.delete(0));
});

test.serial('a bulk write that is aborted at any moment is whole or absent', async (t) => {
  const { db, table } = await openWide(t);
  let expected = 0;
  for (const delay of [0, 2, 5, 10, 20, 40, 80]) {
    const shifted = table.limit(WIDE_ROWS / 4).derive((r) => ({ id: r.id.add(1e6 * (delay + 1)) }));
    await table.insertMany(shifted, { signal: AbortSignal.timeout(delay) }).then(
      (rows) => (expected += rows),
      (error) => t.is(error.name, 'TimeoutError', error.stack),
    );
    t.is(await table.count(), WIDE_ROWS + expected);
    assertIdle(t, db);
  }
  await db.verify();
});

test.serial('a small write does not wait for the source of a bulk one', async (t) => {
  const { items } = await openItems(t);
  let finished = false;
  async function* waiting() {
    yield item(1);
    while (!finished) await setImmediate();
  }
  const bulk = items.insertMany(waiting());
  await setTimeout(5);
  await items.insert(item(2));
  t.deepEqual(await idsOf(items), [2]);
  finished = true;
  t.is(await bulk, 1);
});

test('close() finishes the writes that it has accepted, and refuses later calls', async (t) => {
  const { db, path, items } = await openItems(t);
  const writes = [
    ...times(100, (id) => items.insert(item(id))),
    items.insertMany([item(100), item(101)]),
    items.delete(0),
  ];
  const closing = db.close();
  await t.throwsAsync(async () => items.insert(item(200)), CLOSED);
  await Promise.all([closing, ...writes]);
  for (const use of [
    () => items.get(1),
    () => items.count(),
    () => items.insertMany([item(200)].values()),
    () => itemsIn(db),
    () => db.transaction(() => {}),
    () => db.verify(),
    () => db.compact(),
    () => db.backup(newDbPath()),
  ]) {
    await t.throwsAsync(async () => use(), CLOSED, String(use));
  }
  assertClosed(t, db, path);
  t.deepEqual(
    await idsOf(await itemsIn(await openFile(t, path))),
    times(101, (i) => i + 1),
  );
});

test.serial('close() rejects a reader, and lets a bulk write finish', async (t) => {
  const { db, path, table } = await openWide(t);
  const iterator = table[Symbol.asyncIterator]();
  await iterator.next();
  const bulk = table.upsertMany(wideRows(WIDE_ROWS + 1));
  await db.close();
  t.is(await bulk, WIDE_ROWS + 1);
  await t.throwsAsync(async () => {
    while (!(await iterator.next()).done);
  }, CLOSED);
  assertClosed(t, db, path);
  t.is(await (await (await openFile(t, path)).table('wide')).count(), WIDE_ROWS + 1);
});

test('close() lets an open transaction go on to its commit', async (t) => {
  const { db, path, items } = await openItems(t);
  const { finish } = await idleTransaction(db, () => items.insert(item(1)));
  const closing = db.close();
  await setImmediate();
  await finish(async () => items.insert(item((await items.count()) + 1)));
  await closing;
  assertClosed(t, db, path);
  t.deepEqual(await idsOf(await itemsIn(await openFile(t, path))), [1, 2]);
});

test('close() undoes a transaction and a source that stay idle for lockTimeout', async (t) => {
  const { db, path, items } = await openItems(t, [], { lockTimeout: 30 });
  async function* stuck() {
    yield item(2);
    await new Promise(() => {});
  }
  const bulk = t.throwsAsync(items.insertMany(stuck()), CLOSED);
  const stalled = db.transaction(() => items.insert(item(1)).then(() => new Promise(() => {})));
  await Promise.all([t.throwsAsync(stalled, CLOSED), bulk, db.close()]);
  assertClosed(t, db, path);
  t.is(await (await itemsIn(await openFile(t, path))).count(), 0);
});

test('close() may be awaited inside a transaction, which still commits', async (t) => {
  const { db, path, items } = await openItems(t);
  await db.transaction(() => items.insert(item(1)).then(() => db.close()));
  assertClosed(t, db, path);
  t.is(await (await itemsIn(await openFile(t, path))).count(), 1);
});

test.serial('sorts, bulk writes and small writes at once share one budget', async (t) => {
  const { db, table } = await openWide(t);
  const copies = await Promise.all(times(3, (i) => db.table(`copy${i}`, Wide, { key: 'text' })));
  const results = await Promise.all([
    ...copies.map((copy) => copy.insertMany(table.where((r) => r.id.lt(12_000)))),
    ...times(
      3,
      async () =>
        (
          await table
            .orderBy('text')
            .offset(WIDE_ROWS - 1)
            .first()
        ).id,
    ),
    ...times(200, (id) => table.upsert(wideRow(id)).then(() => table.get(id * 100).id)),
  ]);
  t.deepEqual(results, [
    ...times(3, () => 12_000),
    ...times(3, () => WIDE_ROWS - 1),
    ...times(200, (id) => id * 100),
  ]);
  await db.verify();
  assertIdle(t, db);
});
