import test from 'ava';
import { count, types } from 'spillway';
import { assertRowsInAnyOrder, assertStreams } from './support/compare.js';
import { generate, paddedText } from './support/data.js';
import { assertRecovered, assertSpilled, fromValues, openDb } from './support/database.js';
import { SCALARS } from './support/scalars.js';

const everything = (r) => ({
  rows: count(),
  count: r.v.count(),
  sum: r.v.sum(),
  mean: r.v.mean(),
  min: r.v.min(),
  max: r.v.max(),
});
const NOTHING = { count: 0, sum: null, mean: null, min: null, max: null };

const summary = (db, values, type) => fromValues(db, values, type).aggregate(everything).first();

test('nulls are passed over, form one group as keys, and leave a group empty', async (t) => {
  const rows = [
    { key: 'a', v: 1 },
    { key: null, v: 5 },
    { key: 'a', v: null },
    { key: '', v: null },
    { key: null, v: 7 },
    { key: 'a', v: 2 },
  ];
  const schema = { key: types.string().nullable(), v: types.int().nullable() };
  const query = (await openDb(t)).from(rows, schema).groupBy('key').aggregate(everything);
  assertRowsInAnyOrder(t, await query.toArray(), [
    { key: 'a', rows: 3, count: 2, sum: 3, mean: 1.5, min: 1, max: 2 },
    { key: null, rows: 2, count: 2, sum: 12, mean: 6, min: 5, max: 7 },
    { key: '', rows: 1, ...NOTHING },
  ]);
});

test('with no keys, no rows still give one row', async (t) => {
  t.deepEqual(await summary(await openDb(t), [], types.float()), { rows: 0, ...NOTHING });
});

test('a result is nullable only where a group can have no values', async (t) => {
  const query = fromValues(await openDb(t), [1], types.int32());
  const [int, float, int32] = [types.int(), types.float(), types.int32()];
  t.deepEqual(await query.groupBy('v').aggregate(everything).schema(), {
    v: int32,
    rows: int,
    count: int,
    sum: int,
    mean: float,
    min: int32,
    max: int32,
  });
  t.deepEqual(await query.aggregate(everything).select('count', 'sum').schema(), {
    count: int,
    sum: int.nullable(),
  });
});

test('aggregates combine with each other, with literals and over expressions', async (t) => {
  const query = fromValues(await openDb(t), [1, 2, 6], types.int()).aggregate((r) => ({
    range: r.v.max().sub(r.v.min()),
    meanSquare: r.v.mul(r.v).sum().add(1).div(count()),
    large: r.v.sum().gt(8),
  }));
  t.deepEqual(await query.toArray(), [{ range: 5, meanSquare: 14, large: true }]);
});

test('a sum of int32 is not bound by 32 bits', async (t) => {
  t.like(await summary(await openDb(t), [2e9, 2e9], types.int32()), { sum: 4e9, mean: 2e9 });
});

test('sums of decimals and bigints are exact', async (t) => {
  const db = await openDb(t);
  t.like(await summary(db, ['0.10', '0.20', '9.99'], types.decimal(3, 2)), { sum: '10.29' });
  t.like(await summary(db, ['1.00', '2.00'], types.decimal(3, 2)), { mean: 1.5 });
  t.like(await summary(db, [2n ** 62n, 1n], types.bigint()), { sum: 2n ** 62n + 1n });
});

test('infinities and NaN carry through a sum', async (t) => {
  const db = await openDb(t);
  t.like(await summary(db, [1, Infinity, 1], types.float()), { sum: Infinity, mean: Infinity });
  t.like(await summary(db, [1, NaN], types.float()), { sum: NaN, min: 1, max: NaN });
});

for (const kind of ['int', 'bigint', 'wideDecimal']) {
  const { type, ascending } = SCALARS[kind];
  const largest = ascending.at(-1);

  test(`a sum past the range of ${kind} is OVERFLOW, naming the column`, async (t) => {
    const db = await openDb(t);
    const query = fromValues(db, [largest, largest], type).aggregate((r) => ({ total: r.v.sum() }));
    await t.throwsAsync(query.toArray(), { code: 'OVERFLOW', message: /\b(total|v)\b/ });
    await assertRecovered(t, db);
  });

  // Or else the outcome would depend on how the rows were shared among threads.
  test(`a sum of ${kind} may leave the range on its way`, async (t) => {
    const negated = typeof largest === 'string' ? `-${largest}` : -largest;
    t.like(await summary(await openDb(t), [largest, largest, negated], type), { sum: largest });
  });
}

test('-0 and 0 are one group', async (t) => {
  const query = fromValues(await openDb(t), [0, -0, 0], types.float()).groupBy('v');
  assertRowsInAnyOrder(t, await query.aggregate(() => ({ n: count() })).toArray(), [
    { v: 0, n: 3 },
  ]);
});

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`${kind} has a min and a max, and each edge value is a group`, async (t) => {
    const values = [null, ...ascending];
    const query = fromValues(await openDb(t), [...values.toReversed(), ...values], type.nullable());
    t.deepEqual(await query.aggregate((r) => ({ min: r.v.min(), max: r.v.max() })).toArray(), [
      { min: ascending[0], max: ascending.at(-1) },
    ]);
    const groups = query.groupBy('v').aggregate(() => ({ n: count() }));
    const expected = values.map((v) => ({ v, n: 2 }));
    assertRowsInAnyOrder(t, await groups.toArray(), expected);
  });
}

test.serial('max of 4 KB strings over many groups stays within 32 MiB', async (t) => {
  const db = await openDb(t, { memory: '32MiB' });
  const groups = 40_000;
  // Every state starts small and grows once the table is full of groups.
  const row = (i) => ({ key: i % groups, text: paddedText(i, i < groups ? 10 : 4096) });
  const query = db
    .from(generate(3 * groups, row), { key: types.int(), text: types.string() })
    .groupBy('key')
    .aggregate((r) => ({ text: r.text.max() }));
  const keys = new Set();
  for await (const { key, text } of query) if (text === row(2 * groups + key).text) keys.add(key);
  t.is(keys.size, groups);
  assertSpilled(t, db);
});

test.serial('a million groups, each met again after it has spilled', async (t) => {
  const db = await openDb(t);
  const groups = 1e6;
  const query = db
    .from(
      generate(2 * groups, (v) => ({ key: v % groups, v })),
      { key: types.int(), v: types.int() },
    )
    .groupBy('key')
    .aggregate(everything)
    .orderBy('key');
  await assertStreams(t, query, groups, (key) => ({
    key,
    rows: 2,
    count: 2,
    sum: 2 * key + groups,
    mean: key + groups / 2,
    min: key,
    max: key + groups,
  }));
  assertSpilled(t, db);
});
