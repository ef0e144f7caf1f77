// Each way to nest a plan runs at its limit, and is LIMIT one step past it: never a stack overflow.

import test from 'ava';
import { lit, types, when } from 'spillway';
import { times } from './support/data.js';
import { fromValues, openDb, valuesOf } from './support/database.js';
import { assertIdle } from './support/store.js';

const MOST_STEPS = 1000;
const MOST_NESTING = 64;
const MOST_LEVELS = 256;

const LIMIT = { code: 'LIMIT' };
const V = { v: types.int() };
const SEMI = { on: 'v', kind: 'semi' };

const repeat = (n, start, step) => times(n, (i) => i).reduce(step, start);

/** Every step below leaves the row of `one` as it is. */
async function openInputs(t) {
  const db = await openDb(t);
  const table = await db.table('one', V, { key: 'v' });
  await table.insert({ v: 1 });
  return { db, table, one: db.from([{ v: 1 }], V), none: db.from([], V) };
}

async function assertRuns(t, query) {
  t.deepEqual(await valuesOf(query), [1]);
  t.regex(String(await query.explain({ analyze: true })), /^result +\[rows=1 /);
}

const joinsUsing = (join) =>
  Object.fromEntries(
    ['hash', 'sort-merge', 'block-nested-loop'].map((using) => [
      `${using} joins`,
      (q, { one }) => join(q, one, { ...SEMI, using }),
    ]),
  );

const CHAINED = {
  where: (q) => q.where((r) => r.v.gt(0)),
  derive: (q) => q.derive((r) => ({ v: r.v.mul(r.v) })),
  orderBy: (q) => q.orderBy('v'),
  limit: (q) => q.limit(5),
  distinct: (q) => q.distinct(),
  top: (q) => q.groupBy('v').top(1, 'v'),
  aggregate: (q) => q.aggregate((r) => ({ v: r.v.max() })),
  filter: (q) => q.filter(() => true),
  map: (q) => q.map((row) => row, V),
  transform: (q) => q.transform((rows) => rows, V),
  merge: (q, { db, none }) => db.merge([q, none], 'v'),
  'concats that do not follow one another': (q, { none }, i) =>
    i % 2 ? q.concat(none) : q.offset(0),
  ...joinsUsing((q, one, options) => q.join(one, options)),
  'index joins': (q, { table }) => q.join(table, { ...SEMI, using: 'index' }),
};

const NESTED = {
  concat: (q, { none }) => none.concat(q),
  merge: (q, { db, none }) => db.merge([none, q], 'v'),
  ...joinsUsing((q, one, options) => one.join(q, options)),
};

for (const [shape, most, ways] of [
  ['a chain', MOST_STEPS, CHAINED],
  ['a nest', MOST_NESTING, NESTED],
]) {
  for (const [name, step] of Object.entries(ways)) {
    test.serial(`${shape} of ${most} runs, and one more is LIMIT: ${name}`, async (t) => {
      const inputs = await openInputs(t);
      const query = repeat(most, inputs.table, (q, i) => step(q, inputs, i));
      await assertRuns(t, query);
      t.throws(() => step(query, inputs, most), LIMIT);
      assertIdle(t, inputs.db);
    });
  }
}

const NUMBERS = {
  'left operands': (e) => e.mul(1),
  'right operands': (e) => lit(1).mul(e),
  casts: (e, i) => e.cast(i % 2 ? types.string() : types.int()),
  branches: (e) => when(lit(false), 0, e),
};

for (const [name, wrap] of Object.entries(NUMBERS)) {
  test(`an expression of ${MOST_LEVELS} levels runs, and one more is LIMIT: ${name}`, async (t) => {
    const { one } = await openInputs(t);
    const deep = (levels) => one.select((r) => ({ v: repeat(levels - 1, r.v, wrap) }));
    await assertRuns(t, deep(MOST_LEVELS));
    t.throws(() => deep(MOST_LEVELS + 1), LIMIT);
  });
}

test('conditions and aggregates have the same limit', async (t) => {
  const { table, one } = await openInputs(t);
  const alternating = (levels, truth) =>
    repeat(levels - 2, truth, (e, i) => (i % 2 ? e.and(truth) : e.or(truth)));
  for (const deep of [
    (levels) => table.where((r) => alternating(levels, r.v.eq(1))),
    (levels) => one.join(table, { kind: 'semi', on: (l, r) => alternating(levels, l.v.eq(r.v)) }),
    (levels) => one.aggregate((r) => ({ v: repeat(levels - 2, r.v.max(), (e) => e.abs()) })),
    (levels) => one.aggregate((r) => ({ v: repeat(levels - 2, r.v, (e) => e.abs()).max() })),
  ]) {
    await assertRuns(t, deep(MOST_LEVELS));
    t.throws(() => deep(MOST_LEVELS + 1), LIMIT);
  }
});

test.serial('all the limits can be reached at once', async (t) => {
  const { one, none } = await openInputs(t);
  const deep = one.select((r) => ({ v: repeat(MOST_LEVELS - 1, r.v, (e) => e.abs()) }));
  const long = repeat(MOST_STEPS - MOST_NESTING - 1, deep, (q) => q.distinct());
  const nested = repeat(MOST_NESTING, long, (q, i) => (i % 2 ? one.join(q, SEMI) : none.concat(q)));
  await assertRuns(t, nested);
  t.throws(() => nested.distinct(), LIMIT);
});

test('what doubles at each level is LIMIT, not a hang', async (t) => {
  const { one } = await openInputs(t);
  t.throws(() => one.select((r) => ({ v: repeat(60, r.v, (e) => e.add(e)) })), LIMIT);
  t.throws(() => repeat(60, one, (q) => q.concat(q)), LIMIT);
  t.throws(() => repeat(60, one, (q) => q.join(q, SEMI)), LIMIT);
});

test('a long chain of `or` is not deep', async (t) => {
  const query = fromValues(await openDb(t), [-2, 1999, 2000], types.int());
  const anyOf = (r) => repeat(2000, r.v.eq(-1), (e, i) => e.or(r.v.eq(i)));
  t.deepEqual(await valuesOf(query.where(anyOf)), [1999]);
});
