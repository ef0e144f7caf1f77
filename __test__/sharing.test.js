// One file, opened more than once: refused by default, and safe with `shared`.

import { once } from 'node:events';
import { linkSync, readFileSync, symlinkSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import test from 'ava';
import { open, types } from 'spillway';
import { programPath, runProgram, startProgram } from './support/child.js';
import { assertRows } from './support/compare.js';
import { WIDE_ROWS, Wide, times, wideRow, wideRows } from './support/data.js';
import {
  Item,
  OPTIONS,
  idsOf,
  item,
  itemsIn,
  newDbPath,
  openFile,
  openItems,
} from './support/store.js';

const LOCKED = { code: 'LOCKED' };
const SHARED = { ...OPTIONS, shared: true };

const openInProcess = (path, options) => runProgram('try-open.js', { path, options });

async function openInWorker(path, options) {
  const worker = new Worker(programPath('try-open.js'), { workerData: { path, options } });
  return (await once(worker, 'message'))[0];
}

test('a second opening is LOCKED by any name, until the first is closed', async (t) => {
  const { db, path, items } = await openItems(t, [1]);
  const [symlink, hardLink] = times(2, newDbPath);
  symlinkSync(path, symlink);
  linkSync(path, hardLink);
  for (const name of [path, symlink, hardLink]) await t.throwsAsync(open(name), LOCKED);
  await items.insert(item(2));
  await db.close();
  t.deepEqual(await idsOf(await itemsIn(await openFile(t, symlink))), [1, 2]);
});

for (const [place, openThere] of [
  ['process', openInProcess],
  ['worker', openInWorker],
]) {
  test.serial(`another ${place} is LOCKED unless both sides share`, async (t) => {
    const { db, path } = await openItems(t, [1]);
    // Closing any descriptor of a file would drop a POSIX record lock on it.
    readFileSync(path);
    t.is(await openThere(path, OPTIONS), 'LOCKED');
    t.is(await openThere(path, SHARED), 'LOCKED');
    await db.close();
    t.is(await openThere(path, OPTIONS), 1);
    await openFile(t, path, SHARED);
    t.is(await openThere(path, OPTIONS), 'LOCKED');
    t.is(await openThere(path, SHARED), 1);
  });
}

test("sharers see each other's rows, columns and tables at once", async (t) => {
  const { db, path, items } = await openItems(t, [1], SHARED);
  const other = await openFile(t, path, SHARED);
  const theirs = await itemsIn(other);
  for (let size = 0; size < 20; size++) {
    const [writer, reader] = size % 2 ? [items, theirs] : [theirs, items];
    await writer.update(1, { size });
    t.is(reader.get(1).size, size);
    t.deepEqual(await idsOf(reader.where((r) => r.size.eq(size))), [1]);
  }
  const indexes = { byName: { on: ['name'], unique: true } };
  await other.table('items', { ...Item, note: types.int().nullable() }, { key: 'id', indexes });
  await t.throwsAsync(items.insert({ ...item(1), id: 2 }), { code: 'DUPLICATE_KEY' });
  await other.dropTable('items');
  t.deepEqual(await db.tables(), []);
  await db.verify();
});

test.serial("a sharer's snapshot outlasts the other's rewriting of the table", async (t) => {
  const path = newDbPath();
  const [writer, reader] = [await openFile(t, path, SHARED), await openFile(t, path, SHARED)];
  const table = await writer.table('wide', Wide, { key: 'id' });
  await table.insertMany(wideRows());
  const rows = [];
  for await (const row of await reader.table('wide')) {
    if (row.id < 3) await table.updateWhere((r) => r.id.gte(0), { text: `${row.id}`.repeat(1000) });
    rows.push(row);
  }
  assertRows(t, rows, times(WIDE_ROWS, wideRow));
});

test.serial('processes that make and write one shared file lose no update', async (t) => {
  const [path, rounds] = [newDbPath(), 100];
  const ids = await Promise.all(
    times(4, (writer) => runProgram('shared-writer.js', { path, writer, rounds, options: SHARED })),
  );
  const db = await openFile(t, path);
  t.deepEqual((await db.table('counters')).get(0), { id: 0, n: 4 * rounds });
  t.is(await (await db.table('log')).count(), 4 * rounds);
  const visits = ids.flatMap((own, writer) => own.map((id) => ({ id, writer })));
  assertRows(
    t,
    await (await db.table('visits')).toArray(),
    visits.toSorted((a, b) => a.id - b.id),
  );
  await db.verify();
});

test.serial("another process's transaction holds up writers only, and dies with it", async (t) => {
  const { db, path, items } = await openItems(t, [1], { shared: true, lockTimeout: 50 });
  const child = startProgram('idle-transaction.js', { path, options: SHARED });
  t.teardown(() => child.kill());
  const closed = once(child, 'close');
  await Promise.race([once(child.stdout, 'data'), closed]);
  t.deepEqual([items.get(1), await items.count()], [item(1), 1]);
  t.is(await openInProcess(path, SHARED), 1);
  await t.throwsAsync(items.insert(item(2)), LOCKED);
  await t.throwsAsync(items.insertMany([item(2)].values()), LOCKED);
  child.kill('SIGKILL');
  await closed;
  await items.insert(item(3));
  t.deepEqual(await idsOf(items), [1, 3]);
  await db.verify();
});
