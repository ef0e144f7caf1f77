// `db.table` against what the file already holds.

import test from 'ava';
import { types } from 'spillway';
import { times } from './support/data.js';
import {
  Item,
  assertWrongUse,
  idsOf,
  item,
  itemsIn,
  openFile,
  openItems,
} from './support/store.js';

const MISMATCH = 'SCHEMA_MISMATCH';
const Noted = { ...Item, note: types.string().nullable() };

test('a table opens by name alone, with its stored schema and key', async (t) => {
  const { db, path } = await openItems(t, [2, 1]);
  await db.close();
  const items = await (await openFile(t, path)).table('items');
  t.deepEqual(await items.schema(), Item);
  t.deepEqual(items.get(2), item(2));
});

test('a table that does not exist is not made by its name alone', async (t) => {
  const db = await openFile(t);
  await t.throwsAsync(async () => db.table('itmes'), { message: /itmes/ });
  t.deepEqual(await db.tables(), []);
});

test('a table that many callers declare at once is made once', async (t) => {
  const db = await openFile(t);
  const handles = await Promise.all(times(5, () => itemsIn(db)));
  await Promise.all(handles.map((items, id) => items.insert(item(id))));
  t.deepEqual(await idsOf(handles[0]), [0, 1, 2, 3, 4]);
  t.deepEqual(await db.tables(), ['items']);
});

const bySize = (index) => ({ key: 'id', indexes: { bySize: index } });

for (const [difference, message, schema, options = { key: 'id' }] of [
  ['another type', /size/, { ...Noted, size: types.int().nullable() }],
  ['a column that is no longer nullable', /size/, { ...Noted, size: types.int32() }],
  ['a column that has become nullable', /name/, { ...Noted, name: types.string().nullable() }],
  ['a column that has become a serial', /id/, { ...Noted, id: types.serial() }],
  ['a new column that is not nullable', /colour/, { ...Noted, colour: types.string() }],
  ['a required column that is left out', /name/, { id: Item.id, note: Noted.note }],
  ['another key', /key/, Noted, { key: 'name' }],
  ['a longer key', /key/, Noted, { key: ['id', 'name'] }],
  ['an index on other columns', /bySize/, Noted, bySize({ on: ['name'] })],
  ['an index that has become unique', /bySize/, Noted, bySize({ on: ['size'], unique: true })],
]) {
  test(`${difference} is named, and changes nothing`, async (t) => {
    const { db } = await openItems(t, [1]);
    await t.throwsAsync(db.table('items', schema, options), { code: MISMATCH, message });
    t.deepEqual(await (await db.table('items')).toArray(), [item(1)]);
  });
}

test("a decimal's scale and a timestamp's unit are part of the type", async (t) => {
  const db = await openFile(t);
  const schema = { price: types.decimal(9, 2), placed: types.timestamp('us') };
  await db.table('orders', schema);
  for (const [name, type] of [
    ['price', types.decimal(9, 3)],
    ['placed', types.timestamp('ns')],
  ]) {
    const message = new RegExp(name);
    await t.throwsAsync(db.table('orders', { ...schema, [name]: type }), {
      code: MISMATCH,
      message,
    });
  }
});

test('columns bind by name, in any order', async (t) => {
  const { db, items } = await openItems(t, [1]);
  const reversed = await db.table('items', Object.fromEntries(Object.entries(Item).toReversed()), {
    key: 'id',
  });
  await reversed.insert(item(2));
  t.deepEqual([reversed.get(1), items.get(2)], [item(1), item(2)]);
});

test('a new nullable column is null in the rows that were there', async (t) => {
  const { db } = await openItems(
    t,
    times(10_000, (id) => id),
  );
  const noted = await db.table('items', Noted, {
    key: 'id',
    indexes: { byNote: { on: ['note'] } },
  });
  await noted.update(5000, { note: 'seen' });
  t.deepEqual(noted.get(1), { ...item(1), note: null });
  t.deepEqual(await idsOf(noted.where((r) => r.note.isNotNull())), [5000]);
  t.is(await noted.where((r) => r.note.isNull()).count(), 9999);
  await db.verify();
});

test('a handle that knows fewer columns leaves the others as they are', async (t) => {
  const { db, items } = await openItems(t);
  const noted = await db.table('items', Noted, { key: 'id' });
  const rows = times(4, (id) => ({ ...item(id), note: 'kept' }));
  await noted.insertMany(rows);
  for (const older of [items, await itemsIn(db)]) {
    await older.upsert(item(0));
    await older.upsertMany([item(1)].values());
    await older.update(2, { size: 2 });
    await older.updateWhere((r) => r.id.eq(3), { size: 3 });
    t.deepEqual(await older.toArray(), times(4, item));
  }
  t.deepEqual(await noted.toArray(), rows);
});

test('an index that the caller leaves out is kept, and kept up', async (t) => {
  const { db } = await openItems(t);
  await db.table('items', Item, { key: 'id', indexes: { byName: { on: ['name'], unique: true } } });
  const plain = await db.table('items', Item, { key: 'id' });
  await plain.insert(item(1));
  await t.throwsAsync(plain.insert({ ...item(1), id: 2 }), { code: 'DUPLICATE_KEY' });
  await db.verify();
});

test('a dropped table is gone, and its handles never reach a new one of that name', async (t) => {
  const { db, items } = await openItems(t, [1]);
  await db.table('others', Item);
  t.deepEqual([await db.dropTable('items'), await db.dropTable('items')], [true, false]);
  t.deepEqual(await db.tables(), ['others']);
  const again = await itemsIn(db);
  t.is(await again.count(), 0);
  await again.insert(item(1));
  for (const use of [
    () => items.get(1),
    () => items.toArray(),
    () => items.insert(item(2)),
    () => items.insertMany([item(2)].values()),
  ]) {
    await t.throwsAsync(async () => use(), { code: MISMATCH }, String(use));
  }
  t.deepEqual(await idsOf(again), [1]);
  await db.verify();
});

test('a wrong declaration is named, and makes no table', async (t) => {
  const db = await openFile(t);
  for (const [message, options] of [
    [/idd/, { key: 'idd' }],
    [/size/, { key: 'size' }],
    [/key/, { key: [] }],
    [/id/, { key: ['id', 'id'] }],
    [/kye/, { kye: 'id' }],
    [/szie/, bySize({ on: ['szie'] })],
    [/\bon\b/, bySize({ on: [] })],
    [/uniqe/, bySize({ on: ['size'], uniqe: true })],
  ]) {
    await assertWrongUse(t, () => db.table('items', Item, options), message);
  }
  await assertWrongUse(t, () => db.table(7, Item), /name/);
  t.deepEqual(await db.tables(), []);
});

test('a table stays readable at the smallest budget after 600 columns are added', async (t) => {
  const db = await openFile(t);
  const schema = { id: types.int() };
  let table = await db.table('t', schema, { key: 'id' });
  await table.insertMany(Array.from({ length: 9000 }, (_, id) => ({ id })));
  for (let added = 0; added < 600;) {
    for (const end = added + 50; added < end; added++)
      schema[`c${added}`] = types.string().nullable();
    table = await db.table('t', schema, { key: 'id' });
  }
  t.is(await table.updateWhere((r) => r.id.lt(500), { c599: 'x' }), 500);
  t.is((await table.toArray()).filter((row) => row.c599 === 'x').length, 500);
  await db.verify();
});
