// Backups, compaction, and the size of the file.

import { statSync, symlinkSync } from 'node:fs';
import test from 'ava';
import { types } from 'spillway';
import { assertRows } from './support/compare.js';
import { Random, WIDE_ROWS, Wide, paddedText, times, wideRow, wideRows } from './support/data.js';
import { filesBeside, newPath } from './support/files.js';
import { LedgerModel, commitForever, lastStep, openLedger } from './support/ledger.js';
import { assertIdle, idleTransaction, idsOf, item, itemsIn } from './support/store.js';
import { newDbPath, openFile, openItems } from './support/store.js';

const sizeOf = (path) => statSync(path).size;

test.serial('a backup of a database in use holds whole commits', async (t) => {
  const db = await openFile(t);
  const ledger = await openLedger(db);
  const backups = [];
  const enough = new Error('enough');
  function backUp(step) {
    if (step === 150) throw enough;
    if (step % 25 !== 0) return;
    const path = newDbPath();
    backups.push(db.backup(path).then(() => ({ path, step })));
  }
  await t.throwsAsync(commitForever(ledger, backUp, { compacting: false }), { is: enough });

  const model = new LedgerModel();
  for (const { path, step } of await Promise.all(backups)) {
    t.deepEqual(filesBeside(path), ['data.db']);
    const copy = await openFile(t, path);
    await copy.verify();
    const restored = await openLedger(copy);
    model.advanceTo(await lastStep(restored));
    t.true(model.step >= step);
    assertRows(t, await restored.entries.toArray(), model.entries);
    t.deepEqual(await restored.marks.scan(), model.marks);
  }
});

test('a backup leaves out an open transaction, and keeps indexes and serials', async (t) => {
  const db = await openFile(t);
  const schema = { id: types.serial(), name: types.string() };
  const table = await db.table('names', schema, {
    key: 'id',
    indexes: { by: { on: ['name'], unique: true } },
  });
  await table.insertMany([{ name: 'a' }, { name: 'b' }]);
  await table.delete(2);
  const { finish } = await idleTransaction(db, () => table.insert({ name: 'uncommitted' }));
  const path = newDbPath();
  await db.backup(path);
  await db.verify();
  await finish();

  const copy = await (await openFile(t, path)).table('names');
  t.is(await copy.insert({ name: 'c' }), 3);
  await t.throwsAsync(copy.insert({ name: 'a' }), { code: 'DUPLICATE_KEY' });
  t.deepEqual(await idsOf(copy), [1, 3]);
});

test('a backup replaces an older one, but never the database itself', async (t) => {
  const { db, path, items } = await openItems(t, [1]);
  const [copy, link] = times(2, newDbPath);
  symlinkSync(path, link);
  await db.backup(copy);
  for (const target of [path, link]) await t.throwsAsync(async () => db.backup(target));
  await items.insert(item(2));
  await db.backup(copy);
  await db.close();
  for (const file of [path, copy])
    t.deepEqual(await idsOf(await itemsIn(await openFile(t, file))), [1, 2]);
});

test('a backup that fails or is aborted leaves no file', async (t) => {
  const { db } = await openItems(t, [1]);
  await t.throwsAsync(db.backup(`${newPath('nowhere')}/copy.db`), {
    code: 'IO',
    message: /nowhere/,
  });
  const [path, reason] = [newDbPath(), new Error('never mind')];
  await t.throwsAsync(db.backup(path, { signal: AbortSignal.abort(reason) }), { is: reason });
  t.deepEqual(filesBeside(path), []);
  assertIdle(t, db);
});

test.serial('compact gives space back, and needs the database idle', async (t) => {
  const path = newDbPath();
  const db = await openFile(t, path);
  const table = await db.table('wide', Wide, { key: 'id' });
  await table.insertMany(wideRows());
  for await (const row of table) {
    await t.throwsAsync(db.compact(), { code: 'LOCKED' }, `at row ${row.id}`);
    break;
  }
  const { finish } = await idleTransaction(db, () => table.delete(1));
  await t.throwsAsync(db.compact(), { code: 'LOCKED' });
  await finish();
  const [bytes, { pages }] = [sizeOf(path), await table.stats()];
  await table.deleteWhere((r) => r.id.mod(20).ne(0));
  await db.compact();
  t.true(sizeOf(path) < bytes / 5, `from ${bytes} to ${sizeOf(path)} bytes`);
  t.true((await table.stats()).pages <= pages);
  t.deepEqual(filesBeside(path), ['data.db']);
  await table.insert(wideRow(WIDE_ROWS));
  await db.close();

  const reopened = await openFile(t, path);
  await reopened.verify();
  const expected = times(WIDE_ROWS / 20 + 1, (i) => wideRow(20 * i));
  assertRows(t, await (await reopened.table('wide')).toArray(), expected);
});

/** The first half of the rounds lets the file reach its working size. */
async function assertLevelsOff(t, path, rounds, round) {
  const peaks = [0, 0];
  for (let n = 0; n < rounds; n++) {
    await round(n);
    const half = n < rounds / 2 ? 0 : 1;
    peaks[half] = Math.max(peaks[half], sizeOf(path));
  }
  t.true(peaks[1] <= 1.25 * peaks[0], `from ${peaks[0]} to ${peaks[1]} bytes`);
}

test('the file levels off as 100 are added to a list and removed, 10,000 times', async (t) => {
  const path = newDbPath();
  const db = await openFile(t, path);
  const list = (await db.largeList('queue', { owner: types.int(), element: types.int() })).of(1);
  await assertLevelsOff(t, path, 10_000, async (n) => {
    const values = times(100, (i) => 100 * n + i);
    await list.addMany(values);
    await (n % 10 === 0
      ? list.removeRange(values[0], values[99])
      : Promise.all(values.map((value) => list.remove(value))));
  });
  t.is(list.size(), 0);
});

test('the file levels off under scattered updates of indexed rows', async (t) => {
  const path = newDbPath();
  const db = await openFile(t, path);
  const table = await db.table('wide', Wide, { key: 'id', indexes: { byText: { on: ['text'] } } });
  await table.insertMany(wideRows(3000));
  const random = new Random(1);
  const update = () =>
    table.update(random.below(3000), { text: paddedText(random.below(1e9), 1024) });
  await assertLevelsOff(t, path, 600, () => Promise.all(times(40, update)));
  await db.verify();
});

test('the file levels off as tables are made, rolled back and dropped', async (t) => {
  const path = newDbPath();
  const db = await openFile(t, path);
  await assertLevelsOff(t, path, 30, async () => {
    const table = await db.table('wide', Wide, {
      key: 'id',
      indexes: { byText: { on: ['text'] } },
    });
    await table.insertMany(wideRows(1000));
    await t.throwsAsync(table.insertMany(wideRows(2000)), { code: 'DUPLICATE_KEY' });
    await db.dropTable('wide');
  });
});

test('a backup does not replace a database that is open', async (t) => {
  const [source, live] = [await openItems(t, [1]), await openItems(t, [2])];
  await t.throwsAsync(source.db.backup(live.path), { code: 'LOCKED' });
  await live.db.close();
  await source.db.backup(live.path);
  t.deepEqual(await idsOf(await itemsIn(await openFile(t, live.path))), [1]);
});
