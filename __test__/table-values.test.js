// Writing to a table and then reading is the identity, by every way in and out.

import { deepStrictEqual } from 'node:assert';
import test from 'ava';
import { desc, types } from 'spillway';
import { assertProperty, assertRows } from './support/compare.js';
import { Wide, paddedText, times } from './support/data.js';
import { SMALLEST_BUDGET, valuesOf } from './support/database.js';
import { SCALARS, arbitraryTable } from './support/scalars.js';
import { assertIdle, newDbPath, openFile } from './support/store.js';

test.serial('any rows come back as they were stored', async (t) => {
  const db = await openFile(t);
  let tables = 0;
  await assertProperty(t, arbitraryTable, async ({ schema, rows }) => {
    const table = await db.table(`t${tables++}`, schema);
    await table.insertMany(rows.values());
    const ids = await Promise.all(rows.map((row) => table.insert(row)));
    deepStrictEqual(await table.toArray(), [...rows, ...rows]);
    deepStrictEqual(
      ids.map((id) => table.get(id)),
      rows,
    );
  });
  await db.verify();
});

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`${kind} keeps its values and its order as a key and in an index`, async (t) => {
    const path = newDbPath();
    const first = await openFile(t, path);
    const options = { key: 'k', indexes: { byV: { on: ['v'], unique: true } } };
    const written = await first.table('values', { k: type, v: type.nullable() }, options);
    const rows = ascending.map((k, i) => ({ k, v: ascending[i + 1] ?? null }));
    await Promise.all(rows.toReversed().map((row) => written.insert(row)));
    await first.close();

    const table = await (await openFile(t, path)).table('values');
    t.deepEqual(await table.toArray(), rows);
    t.deepEqual(
      ascending.map((k) => table.get(k)),
      rows,
    );
    t.deepEqual(await valuesOf(table.orderBy(desc('v')).limit(20)), [
      ...ascending.slice(1).toReversed(),
      null,
    ]);
    for (const row of rows.slice(0, -1)) {
      t.deepEqual(await table.where((r) => r.v.eq(row.v)).toArray(), [row]);
    }
  });
}

test('-0 is stored as it is, and is the same key as 0', async (t) => {
  const db = await openFile(t);
  const table = await db.table('zeros', { k: types.float(), v: types.float32() }, { key: 'k' });
  await table.insert({ k: -0, v: -0 });
  await t.throwsAsync(table.insert({ k: 0, v: 0 }), { code: 'DUPLICATE_KEY' });
  t.deepEqual(
    [table.get(0), await table.first()],
    times(2, () => ({ k: -0, v: -0 })),
  );
});

test("a page's bounds hide neither a NaN nor a null", async (t) => {
  const table = await (await openFile(t)).table('twos', { v: types.float().nullable() });
  const odd = { 5000: NaN, 15_000: null };
  await table.insertMany(times(20_000, (i) => ({ v: i in odd ? odd[i] : 2 })).values());
  t.deepEqual(await valuesOf(table.where((r) => r.v.ne(2))), [NaN]);
  t.deepEqual(await valuesOf(table.where((r) => r.v.gt(2))), [NaN]);
  t.deepEqual(await valuesOf(table.where((r) => r.v.isNull())), [null]);
  t.deepEqual(await valuesOf(table.where((r) => r.v.isNot(2))), [NaN, null]);
  t.deepEqual(await valuesOf(table.where((r) => r.v.lte(2).not())), [NaN]);
});

test('a column or a table may have any name', async (t) => {
  const names = ['__proto__', 'constructor', `a"b'c`, '}); x('];
  const byName = (make) => Object.fromEntries(names.map((name, i) => [name, make(i)]));
  const db = await openFile(t);
  const indexes = Object.fromEntries(names.map((name) => [name, { on: [name] }]));
  for (const name of names) {
    await db.table(
      name,
      byName(() => types.int()),
      { key: '__proto__', indexes },
    );
    const table = await db.table(name);
    await table.insert(byName((i) => i));
    await table.update(0, { constructor: 9 });
    const expected = names.map((column, i) => [column, i === 1 ? 9 : i]);
    t.deepEqual(Object.entries(table.get(0)), expected);
    t.deepEqual(Object.entries(await table.first()), expected);
  }
  await db.verify();
});

const QUARTER = SMALLEST_BUDGET / 4;
const large = (id, size = QUARTER - 1024) => ({ id, text: paddedText(id, size) });

test.serial('rows of a quarter of the budget are written, changed and read', async (t) => {
  const path = newDbPath();
  const db = await openFile(t, path);
  const table = await db.table('large', Wide, { key: 'id' });
  const rows = times(60, (id) => (id % 10 === 3 ? large(id) : large(id, 20)));
  await table.insertMany(times(30, (i) => rows[(i * 7) % 30]).values());
  await Promise.all(rows.slice(30).map((row) => table.insert(row)));
  for (const row of [large(3, 20), large(4), large(5)]) {
    await table.update(row.id, { text: row.text });
    rows[row.id] = row;
  }
  await table.upsertMany([rows[13], rows[23], rows[33]]);
  assertRows(
    t,
    rows.map(({ id }) => table.get(id)),
    rows,
  );
  assertRows(t, await table.orderBy(desc('text')).toArray(), rows.toReversed());
  await db.verify();
  await db.compact();
  assertIdle(t, db);
  await db.close();
  assertRows(t, await (await (await openFile(t, path)).table('large')).toArray(), rows);
});

test.serial('a larger row is LIMIT, and changes nothing', async (t) => {
  const db = await openFile(t);
  const table = await db.table(
    'large',
    { ...Wide, more: types.string().nullable() },
    { key: 'id' },
  );
  await table.insert(large(1));
  const tooLarge = large(2, QUARTER + 1024);
  for (const write of [
    () => table.insert(tooLarge),
    () => table.insertMany([large(3, 20), tooLarge].values()),
    () => table.update(1, { more: 'x'.repeat(4096) }),
  ]) {
    await t.throwsAsync(write, { code: 'LIMIT', message: /MiB/ }, String(write));
  }
  assertRows(t, await table.toArray(), [{ ...large(1), more: null }]);
  assertIdle(t, db);
});

test('a key or an index entry that is too long is LIMIT, and changes nothing', async (t) => {
  const db = await openFile(t);
  const schema = { k: types.string(), v: types.string() };
  const table = await db.table('long', schema, { key: 'k', indexes: { byV: { on: ['v'] } } });
  const long = 'x'.repeat(5000);
  for (const row of [
    { k: long, v: '' },
    { k: '', v: long },
  ]) {
    await t.throwsAsync(table.insert(row), { code: 'LIMIT' });
    await t.throwsAsync(table.insertMany([row].values()), { code: 'LIMIT' });
  }
  t.is(await table.count(), 0);
  t.is(await table.where((r) => r.k.eq(long).or(r.v.gt(long))).count(), 0);
  await db.verify();
});

test.serial('updateWhere gives many small rows a long value within the budget', async (t) => {
  const db = await openFile(t);
  const table = await db.table('growing', Wide, { key: 'id' });
  await table.insertMany(times(4000, (id) => large(id, 20)));
  const text = 'x'.repeat(10_000);
  t.is(await table.updateWhere((r) => r.id.gte(0), { text }), 4000);
  t.is(await table.where((r) => r.text.eq(text)).count(), 4000);
  assertIdle(t, db);
});
