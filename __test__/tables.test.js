// Writing to a table and reading it by key.

import test from 'ava';
import { SpillwayError, count, types } from 'spillway';
import { assertRows } from './support/compare.js';
import { csvOf } from './support/csv.js';
import { generate, times } from './support/data.js';
import { openDb } from './support/database.js';
import { Item, assertIdle, assertWrongUse, idsOf, item, itemsIn } from './support/store.js';
import { openFile, openItems } from './support/store.js';

const DUPLICATE = { instanceOf: SpillwayError, code: 'DUPLICATE_KEY' };

test('each write resolves to its key, its count, or whether the row existed', async (t) => {
  const { items } = await openItems(t);
  t.is(await items.insert(item(7)), 7);
  t.is(await items.insertMany([item(9), item(8)]), 2);
  t.is(await items.upsertMany([item(9), item(10)]), 2);
  t.deepEqual(
    [await items.update(7, { size: 0 }), await items.update(6, { size: 0 })],
    [true, false],
  );
  t.deepEqual([await items.delete(8), await items.delete(8)], [true, false]);
  t.deepEqual(await items.toArray(), [{ ...item(7), size: 0 }, item(9), item(10)]);
  t.deepEqual([items.get(9), items.get(8)], [item(9), undefined]);
  t.like(await items.stats(), { rows: 3 });
});

test('a temporary database holds tables too', async (t) => {
  const db = await openDb(t);
  t.deepEqual(await db.tables(), []);
  const items = await itemsIn(db);
  await items.insert(item(1));
  t.deepEqual(items.get(1), item(1));
  await db.verify();
  t.deepEqual(await (await openDb(t)).tables(), []);
});

test('a table is a query, which joins and groups with the others', async (t) => {
  const { db, items } = await openItems(t, [13, 4, 3]);
  const labels = csvOf(db, 'size,label\n3,small\n4,large\n');
  const totals = items
    .join(labels, { on: 'size' })
    .groupBy('label')
    .aggregate((r) => ({ n: count(), top: r.id.max() }));
  t.deepEqual(await totals.orderBy('label').toArray(), [
    { label: 'large', n: 1, top: 4 },
    { label: 'small', n: 2, top: 13 },
  ]);
  t.is(await items.join(items, { on: 'size', suffix: '2' }).count(), 5);
});

test('a query of a table reads it as it is at each run', async (t) => {
  const { items } = await openItems(t, [1]);
  const query = items.where((r) => r.size.eq(1));
  t.deepEqual(await idsOf(query), [1]);
  await items.insert(item(11));
  t.deepEqual(await idsOf(query), [1, 11]);
});

test('upsert replaces the whole row, and update only what it names', async (t) => {
  const { items } = await openItems(t, [1, 2, 3]);
  await items.upsert({ id: 1, name: 'one' });
  await items.upsertMany([{ id: 2, name: 'two' }].values());
  await items.update(3, { name: 'three' });
  t.deepEqual(await items.toArray(), [
    { id: 1, name: 'one', size: null },
    { id: 2, name: 'two', size: null },
    { id: 3, name: 'three', size: 3 },
  ]);
});

test('a row is copied at the call, and what is read is a copy too', async (t) => {
  const db = await openFile(t);
  const schema = { id: types.int(), at: types.timestamp(), data: types.bytes() };
  const table = await db.table('copies', schema, { key: 'id' });
  const rowOf = (id) => ({ id, at: new Date(id), data: Uint8Array.of(id) });
  const row = rowOf(0);
  const writes = times(3, (id) => {
    row.id = row.data[0] = row.at.setTime(id);
    return table.insert(row);
  });
  row.data[0] = 99;
  t.deepEqual(await Promise.all(writes), [0, 1, 2]);
  const read = times(3, (id) => table.get(id));
  t.deepEqual(read, times(3, rowOf));
  read[1].data[0] = 99;
  t.deepEqual(table.get(1), rowOf(1));
});

test('writes that share a commit fail alone', async (t) => {
  const { items } = await openItems(t, [1]);
  const results = await Promise.allSettled([
    items.insert(item(2)),
    items.insert(item(1)),
    items.insertMany([item(3), item(2)]),
    items.insert({ ...item(4), size: 2.5 }),
    items.insert(item(3)),
  ]);
  t.deepEqual(
    results.map(({ value, reason }) => value ?? reason.code),
    [2, 'DUPLICATE_KEY', 'DUPLICATE_KEY', 'BAD_INPUT', 3],
  );
  t.deepEqual(await idsOf(items), [1, 2, 3]);
});

test('a composite key is a list, in the order of `key`', async (t) => {
  const db = await openFile(t);
  const table = await db.table(
    'pairs',
    { b: types.string(), a: types.string() },
    { key: ['a', 'b'] },
  );
  t.deepEqual(await table.insert({ a: 'a\0', b: 'b' }), ['a\0', 'b']);
  await table.insert({ a: 'a', b: '\0b' });
  t.deepEqual(await table.toArray(), [
    { b: '\0b', a: 'a' },
    { b: 'b', a: 'a\0' },
  ]);
  t.deepEqual(table.get(['a', '\0b']), { b: '\0b', a: 'a' });
  for (const key of ['a', ['a'], ['a', 'b', 'c']])
    await assertWrongUse(t, () => table.get(key), /key/);
});

test('serials rise past given values, and outlast their rows and a reopening', async (t) => {
  const { db, path } = await openItems(t);
  const notesIn = (of) =>
    of.table('notes', { id: types.serial(), text: types.string() }, { key: 'id' });
  const notes = await notesIn(db);
  t.deepEqual(await Promise.all(times(3, () => notes.insert({ text: 'x' }))), [1, 2, 3]);
  t.is(await notes.insert({ id: 50, text: 'given' }), 50);
  await notes.insertMany(generate(2, () => ({ text: 'bulk' })));
  t.deepEqual(await idsOf(notes), [1, 2, 3, 50, 51, 52]);
  await notes.deleteWhere((r) => r.id.gt(0));
  await db.close();
  t.is(await (await notesIn(await openFile(t, path))).insert({ text: 'later' }), 53);
});

test('with no key, rows keep their order and are reached by record id', async (t) => {
  const table = await (await openFile(t)).table('log', Item);
  const ids = await Promise.all([5, 1, 5].map((id) => table.insert(item(id))));
  await table.insertMany([item(3), item(2)].values());
  t.true(await table.update(ids[0], { name: 'first' }));
  t.true(await table.delete(ids[1]));
  t.deepEqual(table.get(ids[2]), item(5));
  t.deepEqual(await table.toArray(), [{ ...item(5), name: 'first' }, item(5), item(3), item(2)]);
  t.deepEqual(await table.columns(), Object.keys(Item));
  await assertWrongUse(t, () => table.upsert(item(5)), /key/);
});

test('updateWhere and deleteWhere see each row once, though they move it in an index', async (t) => {
  const { db, items } = await openItems(
    t,
    times(10_000, (id) => id),
  );
  t.is(
    await items.updateWhere(
      (r) => r.size.gte(5),
      (r) => ({ size: r.size.add(1) }),
    ),
    5000,
  );
  t.is(await items.deleteWhere((r) => r.size.lt(7)), 6000);
  const kept = times(10_000, item).filter(({ size }) => size >= 6);
  assertRows(
    t,
    await items.toArray(),
    kept.map((row) => ({ ...row, size: row.size + 1 })),
  );
  await db.verify();
});

test('insertMany takes an async iterable, a file, and a query of the table itself', async (t) => {
  const { db, items } = await openItems(t);
  async function* source() {
    yield item(1);
  }
  t.is(await items.insertMany(source()), 1);
  t.is(await items.insertMany(csvOf(db, 'name,id\n007,2\n')), 1);
  t.is(await items.insertMany(items.derive((r) => ({ id: r.id.add(10) }))), 2);
  t.deepEqual(await idsOf(items), [1, 2, 11, 12]);
  t.deepEqual(items.get(12), { id: 12, name: '007', size: null });
});

test("a file with no schema is parsed with the table's types", async (t) => {
  const db = await openFile(t);
  const table = await db.table('prices', { code: types.string(), price: types.decimal(20, 2) });
  await table.insertMany(csvOf(db, 'code,price\n1.50,123456789012345678.91\n'));
  t.deepEqual(await table.toArray(), [{ code: '1.50', price: '123456789012345678.91' }]);
  await t.throwsAsync(table.insertMany(csvOf(db, 'code,price\na,1\nb,cheap\n')), {
    code: 'BAD_INPUT',
    message: /price/,
  });
  t.is(await table.count(), 1);
});

const failure = new Error('the source broke');
const fail = () => {
  throw failure;
};

for (const [name, last, expected] of [
  ['a key that the table has', () => item(-1), { code: 'DUPLICATE_KEY' }],
  ['a key that came earlier', () => item(17), { code: 'DUPLICATE_KEY' }],
  [
    'a bad value',
    () => ({ ...item(1e6), size: 'big' }),
    { code: 'BAD_INPUT', row: 50_000, column: 'size' },
  ],
  ["the source's own error", fail, { message: failure.message }],
]) {
  test.serial(`insertMany writes nothing if row 50,000 is ${name}`, async (t) => {
    const { db, items } = await openItems(t, [-1]);
    const rows = generate(50_000, (id) => (id === 49_999 ? last() : item(id)));
    t.like(await t.throwsAsync(items.insertMany(rows)), expected);
    t.deepEqual(await idsOf(items), [-1]);
    await db.verify();
    assertIdle(t, db);
    t.is(await items.insert(item(17)), 17);
  });
}

test('a duplicate key says which table and which key', async (t) => {
  const { items } = await openItems(t, [4711]);
  for (const write of [
    () => items.insert(item(4711)),
    () => items.insertMany([item(4711)].values()),
  ]) {
    const { message } = await t.throwsAsync(write, DUPLICATE);
    t.regex(message, /items/);
    t.regex(message, /4711/);
  }
});

test('a value that does not fit is refused by every write, naming its column', async (t) => {
  const { items } = await openItems(t, [1]);
  for (const [column, value] of [
    ['size', 2 ** 32 + 7],
    ['size', 1.5],
    ['size', NaN],
    ['name', 'x\uD800'],
    ['name', null],
    ['colour', 'red'],
  ]) {
    const row = { ...item(2), [column]: value };
    for (const write of [
      () => items.insert(row),
      () => items.upsert(row),
      () => items.insertMany([item(3), row]),
      () => items.upsertMany([item(3), row].values()),
      () => items.update(1, { [column]: value }),
      () => items.updateWhere((r) => r.id.eq(1), { [column]: value }),
    ]) {
      await t.throwsAsync(
        async () => write(),
        { message: new RegExp(column) },
        `${write} ${value}`,
      );
    }
  }
  t.deepEqual(await items.toArray(), [item(1)]);
});

test('a query whose columns do not fit the table is SCHEMA_MISMATCH', async (t) => {
  const { db, items } = await openItems(t);
  for (const [message, source] of [
    [/colour/, csvOf(db, 'id,name,colour\n1,x,red\n')],
    [/name/, csvOf(db, 'id,size\n1,2\n')],
    [/size/, db.from([{ ...item(1), size: new Date(0) }], { ...Item, size: types.timestamp() })],
  ]) {
    await t.throwsAsync(async () => items.insertMany(source), { code: 'SCHEMA_MISMATCH', message });
  }
  t.is(await items.count(), 0);
});

test('an update may repeat the key, but not change it', async (t) => {
  const { items } = await openItems(t, [1]);
  t.true(await items.update(1, item(1)));
  await assertWrongUse(t, () => items.update(1, { id: 2 }), /id/);
  await assertWrongUse(t, () => items.updateWhere((r) => r.id.eq(1), { id: 2 }), /id/);
  t.deepEqual(await items.toArray(), [item(1)]);
});

test('an update may repeat the key in another spelling', async (t) => {
  const { db } = await openItems(t);
  const schema = { price: types.decimal(30, 2), at: types.timestamp('us'), n: types.int() };
  const quotes = await db.table('quotes', schema, { key: ['price', 'at'] });
  const key = ['10000000000000000000.5', '2031-03-30T10:00:00.00025Z'];
  const stored = { price: '10000000000000000000.50', at: '2031-03-30T10:00:00.000250Z' };
  await quotes.insert({ ...stored, n: 0 });
  for (const [n, changes] of [stored, { at: '2031-03-30T12:00:00.000250+02:00' }].entries()) {
    t.true(await quotes.update(key, { ...changes, n: n + 1 }));
    t.deepEqual(await quotes.toArray(), [{ ...stored, n: n + 1 }]);
  }
  for (const changes of [
    { price: '10000000000000000000.51' },
    { at: '2031-03-30T10:00:00.000251Z' },
  ]) {
    await assertWrongUse(t, () => quotes.update(key, changes), /cannot be changed/);
  }
  for (const changes of [{ price: 'cheap' }, { at: 'noon' }]) {
    const message = new RegExp(Object.keys(changes)[0]);
    await t.throwsAsync(async () => quotes.update(key, changes), { message });
  }
});

test('a key of the wrong type is never a silent miss', async (t) => {
  const { db, items } = await openItems(t, [5]);
  for (const key of ['5', 5.5, null, undefined, {}]) {
    await assertWrongUse(t, () => items.get(key), /id|key/);
    await t.throwsAsync(async () => items.delete(key), { message: /id|key/ });
  }
  const big = await db.table('big', { id: types.bigint() }, { key: 'id' });
  await big.insert({ id: 5n });
  t.throws(() => big.get(5), { instanceOf: TypeError });
  t.deepEqual(big.get(5n), { id: 5n });
});
