// Unique indexes, indexes built on existing rows, and paging with `after`.

import test from 'ava';
import { asc, desc, types } from 'spillway';
import { assertRows } from './support/compare.js';
import { Wide, paddedText, scramble, times, wideRows } from './support/data.js';
import { assertSpilled, fromValues, valuesOf } from './support/database.js';
import { sort } from './support/oracle.js';
import {
  Item,
  assertIdle,
  assertWrongUse,
  idsOf,
  item,
  openFile,
  openItems,
} from './support/store.js';

const DUPLICATE = { code: 'DUPLICATE_KEY' };
const User = { id: types.int(), email: types.string().nullable(), team: types.int32() };
const user = (id, email = `${id}@example.com`) => ({ id, email, team: id % 2 });

async function openUsers(t) {
  const db = await openFile(t);
  const indexes = { byEmail: { on: ['email'], unique: true }, byTeam: { on: ['team'] } };
  const users = await db.table('users', User, { key: 'id', indexes });
  await users.insertMany([user(8), user(9)]);
  return { db, users };
}

test('a row whose second insert failed is found once by each index', async (t) => {
  const { db, users } = await openUsers(t);
  await t.throwsAsync(users.insert(user(8)), DUPLICATE);
  await t.throwsAsync(users.insert({ id: 8, email: 'other', team: 5 }), DUPLICATE);
  t.deepEqual(await users.where((r) => r.email.eq(user(8).email)).toArray(), [user(8)]);
  t.deepEqual(await users.where((r) => r.team.eq(0)).toArray(), [user(8)]);
  t.is(await users.where((r) => r.email.eq('other')).count(), 0);
  t.is(await users.where((r) => r.team.eq(5)).count(), 0);
  await db.verify();
});

test('every write that would repeat a unique value fails, naming the index', async (t) => {
  const { db, users } = await openUsers(t);
  const { email } = user(8);
  for (const write of [
    () => users.insert(user(1, email)),
    () => users.upsert(user(9, email)),
    () => users.update(9, { email }),
    () => users.insertMany([user(1), user(2, email)]),
    () => users.insertMany([user(1, 'new'), user(2, 'new')]),
    () => users.insertMany([user(11), user(12, email)].values()),
    () => users.upsertMany([user(11, 'new'), user(12, 'new')].values()),
    () => users.updateWhere((r) => r.id.gt(0), { email: 'new' }),
  ]) {
    await t.throwsAsync(write, { ...DUPLICATE, message: /byEmail/ }, String(write));
    t.deepEqual(await users.toArray(), [user(8), user(9)], String(write));
  }
  await db.verify();
});

test('a row may keep its unique value, and one that is given up is free', async (t) => {
  const { db, users } = await openUsers(t);
  await Promise.all([
    users.upsert(user(8)),
    users.update(8, { email: 'moved' }),
    users.insert(user(1, user(8).email)),
    users.delete(9),
    users.insert(user(2, user(9).email)),
  ]);
  await users.upsertMany(users);
  t.deepEqual(await idsOf(users.orderBy('email')), [1, 2, 8]);
  await db.verify();
});

test('nulls are never duplicates', async (t) => {
  const { users } = await openUsers(t);
  await users.insertMany([user(1, null), user(2, null)].values());
  await users.update(9, { email: null });
  t.deepEqual(await idsOf(users.where((r) => r.email.isNull())), [1, 2, 9]);
});

test('of many requests that claim one value at once, the first wins', async (t) => {
  const { users } = await openUsers(t);
  const claims = await Promise.allSettled(times(20, (i) => users.insert(user(100 + i, 'taken'))));
  t.deepEqual(
    claims.map(({ value, reason }) => value ?? reason.code),
    [100, ...times(19, () => 'DUPLICATE_KEY')],
  );
});

test('a dropped index no longer binds, and a unique one cannot be built on duplicates', async (t) => {
  const { db, users } = await openUsers(t);
  t.deepEqual([await users.dropIndex('byEmail'), await users.dropIndex('byEmail')], [true, false]);
  await users.insert(user(1, user(8).email));
  const indexes = { byEmail: { on: ['email'], unique: true } };
  const wider = { ...User, note: types.string().nullable() };
  await t.throwsAsync(db.table('users', wider, { key: 'id', indexes }), {
    ...DUPLICATE,
    message: /byEmail/,
  });
  t.deepEqual(await (await db.table('users')).columns(), Object.keys(User));
  await users.insert(user(2, user(8).email));
  await db.verify();
});

test.serial('an index larger than the budget is built by an external sort', async (t) => {
  const db = await openFile(t);
  const table = await db.table('wide', Wide);
  await table.insertMany(wideRows());
  const before = db.stats().spilledBytes;
  await db.table('wide', Wide, { indexes: { byText: { on: ['text'], unique: true } } });
  t.true(db.stats().spilledBytes > before);
  assertSpilled(t, db);
  t.deepEqual(await idsOf(table.orderBy(desc('text')).limit(2)), [23_999, 23_998]);
  await db.verify();
  assertIdle(t, db);
});

test.serial('a key, an index or the bounds of pages spare a query most of the table', async (t) => {
  const db = await openFile(t);
  const schema = {
    id: types.int(),
    rising: types.int(),
    scattered: types.int(),
    text: types.string(),
  };
  const row = (id) => ({ id, rising: 2 * id, scattered: scramble(id), text: paddedText(id, 100) });
  const table = await db.table('rows', schema, {
    key: 'id',
    indexes: { by: { on: ['scattered'] } },
  });
  await table.insertMany(times(100_000, row).values());
  async function rowsRead(query) {
    let read = 0;
    await query.toArray({ onProgress: (progress) => (read = progress.rowsRead) });
    return read;
  }
  t.is(await rowsRead(table.where((r) => r.id.mod(1000).eq(7))), 100_000);
  for (const narrow of [
    () => table.where((r) => r.id.between(50_000, 50_010)),
    () => table.where((r) => r.id.in([3, 99_000])),
    () => table.where((r) => r.scattered.eq(scramble(777))),
    () => table.where((r) => r.rising.gt(199_000)),
    () => table.orderBy(desc('id')).limit(5),
    () => table.orderBy(desc('scattered')).limit(5),
    () => table.orderBy('scattered').after(row(5)).limit(5),
  ]) {
    const read = await rowsRead(narrow());
    t.true(read < 20_000, `${narrow} read ${read} rows`);
  }
});

const PAGED = times(700, (id) => ({ ...item(id), size: id % 7 === 0 ? null : scramble(id) % 5 }));

for (const [name, order, expected] of [
  ['the key, backwards', [desc('id')], [{ column: 'id', descending: true }]],
  ['an index with ties', ['size'], [{ column: 'size' }]],
  ['an index with ties, backwards', [desc('size')], [{ column: 'size', descending: true }]],
  [
    'an index, nulls first',
    [asc('size', { nulls: 'first' })],
    [{ column: 'size', nullsFirst: true }],
  ],
  ['no index', ['size', desc('name')], [{ column: 'size' }, { column: 'name', descending: true }]],
]) {
  test(`paging by ${name} gives every row once`, async (t) => {
    const { items } = await openItems(t);
    await items.insertMany(PAGED);
    const sorted = items.orderBy(...order);
    const rows = await sorted.limit(33).toArray();
    while (rows.length <= PAGED.length) {
      const page = await sorted.after(rows.at(-1)).limit(33).toArray();
      if (page.length === 0) break;
      rows.push(...page);
    }
    assertRows(t, rows, sort(PAGED, expected));
  });
}

test('`after` continues from a row that has since been deleted', async (t) => {
  const { items } = await openItems(t, [1, 11, 21, 2]);
  await items.delete(11);
  t.deepEqual(await idsOf(items.orderBy('size').after(item(11))), [21, 2]);
});

test('`after` passes over all ties if there is no key to break them', async (t) => {
  const { db, items } = await openItems(t, [1, 11, 21, 2]);
  t.deepEqual(await idsOf(items.orderBy('size').after({ size: 1 })), [2]);
  const values = fromValues(db, [3, null, 2, 1, 2], types.int().nullable());
  t.deepEqual(await valuesOf(values.orderBy('v').after({ v: 2 })), [3, null]);
  t.deepEqual(await valuesOf(values.orderBy(desc('v')).after({ v: 2 })), [1, null]);
  t.deepEqual(await valuesOf(values.orderBy('v').after({ v: null })), []);
});

test('`after` needs an order, and a value for each of its columns', async (t) => {
  const query = (await openFile(t)).from([item(1)], Item);
  await assertWrongUse(t, () => query.after(item(1)), /orderBy/);
  await assertWrongUse(t, () => query.orderBy('name').after({ id: 1 }), /name/);
  await assertWrongUse(t, () => query.orderBy('name').after({ name: 1 }), /name/);
});
