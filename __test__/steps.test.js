// The steps that keep row order, and the ways of taking a result.

import test from 'ava';
import { types } from 'spillway';
import { assertRows } from './support/compare.js';
import { newFileOfLines } from './support/csv.js';
import { times } from './support/data.js';
import { fromValues, openDb, valuesOf } from './support/database.js';

const Item = { id: types.int(), name: types.string(), price: types.float().nullable() };
const ITEMS = [
  { id: 1, name: 'nut', price: 0.5 },
  { id: 2, name: 'bolt', price: null },
  { id: 3, name: 'nail', price: 2 },
];

const items = async (t) => (await openDb(t)).from(ITEMS, Item);

const firstRowIs = test.macro(async (t, step, expected) => {
  const query = step(await items(t));
  assertRows(t, [await query.first()], [expected]);
  t.deepEqual(Object.keys(await query.schema()), Object.keys(expected));
});

test('select takes columns in the order given', firstRowIs, (q) => q.select('price', 'id'), {
  price: 0.5,
  id: 1,
});
test(
  'select computes columns, and may use one twice',
  firstRowIs,
  (q) => q.select((r) => ({ a: r.name, b: r.name, c: r.price.mul(4) })),
  { a: 'nut', b: 'nut', c: 2 },
);
test(
  'derive appends new columns, replaces old ones in place, and reads only the old',
  firstRowIs,
  (q) => q.derive((r) => ({ id: r.id.add(10), before: r.id })),
  { id: 11, name: 'nut', price: 0.5, before: 1 },
);
test('rename can swap two names', firstRowIs, (q) => q.rename({ id: 'name', name: 'id' }), {
  name: 1,
  id: 'nut',
  price: 0.5,
});
test('omit drops columns', firstRowIs, (q) => q.omit('id', 'price'), { name: 'nut' });

test('where drops rows whose condition is null, and so does its negation', async (t) => {
  const query = await items(t);
  const ids = (condition) => valuesOf(query.where(condition), 'id');
  t.deepEqual(await ids((r) => r.price.gt(1)), [3]);
  t.deepEqual(await ids((r) => r.price.gt(1).not()), [1]);
});

test('a step leaves the query that it was called on as it was', async (t) => {
  const query = await items(t);
  await query.omit('name').orderBy('price').limit(1).toArray();
  t.deepEqual(await query.toArray(), ITEMS);
  t.deepEqual(await query.schema(), Item);
});

test('limit and offset compose in the order given', async (t) => {
  const query = fromValues(await openDb(t), [0, 1, 2, 3, 4], types.int());
  t.deepEqual(await valuesOf(query.offset(1).limit(2)), [1, 2]);
  t.deepEqual(await valuesOf(query.limit(2).offset(1)), [1]);
  t.deepEqual(await valuesOf(query.limit(2).limit(4)), [0, 1]);
  t.deepEqual(await valuesOf(query.offset(2).offset(2)), [4]);
  t.deepEqual(await valuesOf(query.limit(0)), []);
  t.deepEqual(await valuesOf(query.offset(9)), []);
  t.deepEqual(await valuesOf(query.offset(3).limit(Number.MAX_SAFE_INTEGER)), [3, 4]);
});

test('every way of taking a result agrees, and keeps the order of a file', async (t) => {
  const db = await openDb(t, { threads: 4 });
  const query = db
    .csv(newFileOfLines('v', 500_000, String))
    .where((r) => r.v.mod(3).eq(0))
    .offset(100_000)
    .limit(50_000);
  const expected = times(50_000, (i) => ({ v: (100_000 + i) * 3 }));

  const [rows, batches] = [[], []];
  for await (const row of query) rows.push(row);
  for await (const batch of query.batches()) batches.push(batch);
  assertRows(t, rows, expected);
  assertRows(t, batches.flat(), expected);
  t.true(batches.length > 1 && batches.every((batch) => batch.length > 0));
  assertRows(t, await query.toArray(), expected);
  t.deepEqual(await query.first(), expected[0]);
  t.is(await query.count(), expected.length);
});

test('calls to next() that overlap get the rows in order', async (t) => {
  const iterator = (await items(t))[Symbol.asyncIterator]();
  const results = await Promise.all(times(4, () => iterator.next()));
  t.deepEqual(results, [
    ...ITEMS.map((value) => ({ value, done: false })),
    { value: undefined, done: true },
  ]);
});

test('a row may have 2,000 columns', async (t) => {
  const db = await openDb(t);
  const columns = (make) => Object.fromEntries(times(2000, (i) => [`c${i}`, make(i)]));
  const rows = times(50, (row) => columns((i) => (i % 2 ? `${row}/${i}` : -row * i - 1)));
  const schema = columns((i) => (i % 2 ? types.string() : types.int()));
  assertRows(t, await db.from(rows, schema).orderBy('c2').toArray(), rows.toReversed());
});
