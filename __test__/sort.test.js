import test from 'ava';
import { asc, desc, types } from 'spillway';
import { assertRows, assertStreams } from './support/compare.js';
import { WIDE_ROWS, generate, paddedText, scramble, times } from './support/data.js';
import { assertSpilled, fromValues, openDb, valuesOf } from './support/database.js';
import * as oracle from './support/oracle.js';
import { SCALARS } from './support/scalars.js';

const shuffled = (values) =>
  times(values.length, (i) => i)
    .sort((a, b) => scramble(a + 1) - scramble(b + 1))
    .map((i) => values[i]);

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`${kind} sorts both ways, with nulls last unless asked`, async (t) => {
    const query = fromValues(await openDb(t), shuffled([null, ...ascending]), type.nullable());
    const sorted = (order) => valuesOf(query.orderBy(order));
    const descending = ascending.toReversed();
    t.deepEqual(await sorted('v'), [...ascending, null]);
    t.deepEqual(await sorted(desc('v')), [...descending, null]);
    t.deepEqual(await sorted(asc('v', { nulls: 'first' })), [null, ...ascending]);
    t.deepEqual(await sorted(desc('v', { nulls: 'first' })), [null, ...descending]);
  });
}

test('-0 keeps its sign, and ties with 0', async (t) => {
  const db = await openDb(t);
  for (const type of [types.float(), types.float32()]) {
    t.deepEqual(await valuesOf(fromValues(db, [1, -0, -1], type).orderBy('v')), [-1, -0, 1]);
    const zeros = fromValues(db, [0, -0, 0, -0], type);
    t.deepEqual(await valuesOf(zeros.orderBy('v')), [0, -0, 0, -0]);
    t.deepEqual(await valuesOf(zeros.orderBy(desc('v')).limit(2)), [0, -0]);
  }
});

test('a top-k has room for nulls', async (t) => {
  const query = fromValues(await openDb(t), [null, 5, null, 4], types.int().nullable());
  t.deepEqual(await valuesOf(query.orderBy('v').limit(3)), [4, 5, null]);
});

test('strings that share a prefix of any length are ordered by what follows', async (t) => {
  const db = await openDb(t);
  const family = (n) => ['', 'a', 'b'].map((end) => 'p'.repeat(n) + end);
  const families = [...times(41, family), family(5000)];
  for (const values of [...families, families.flat()]) {
    // Enough copies to leave any path kept for small inputs.
    const copies = times(100, () => values).flat();
    const query = fromValues(db, shuffled(copies), types.string());
    const expected = copies.toSorted().map((v) => ({ v }));
    assertRows(t, await query.orderBy('v').toArray(), expected);
    assertRows(t, await query.orderBy(desc('v')).toArray(), expected.toReversed());
  }
});

test('a NUL is a character like any other, in one key or two', async (t) => {
  const db = await openDb(t);
  const keys = fromValues(db, ['k\0z', 'k', 'k\0'], types.string());
  t.deepEqual(await valuesOf(keys.orderBy('v')), ['k', 'k\0', 'k\0z']);

  const rows = [
    { a: 'a\0', b: 'b' },
    { a: 'a', b: '\0b' },
  ];
  const tuples = db.from(rows, { a: types.string(), b: types.string() });
  t.deepEqual(await tuples.orderBy('a', 'b').toArray(), rows.toReversed());
  t.deepEqual(await tuples.orderBy(desc('a'), 'b').toArray(), rows);
  t.is(await tuples.join(tuples, { on: ['a', 'b'] }).count(), 2);
  const groups = tuples.groupBy('a', 'b').aggregate((r) => ({ n: r.a.count() }));
  t.deepEqual(await valuesOf(groups, 'n'), [1, 1]);
});

test('a second orderBy keeps the order of the first among its ties', async (t) => {
  const rows = times(100, (i) => ({ a: i % 3, b: scramble(i) }));
  const query = (await openDb(t)).from(rows, { a: types.int(), b: types.int() });
  const expected = oracle.sort(rows, [{ column: 'a' }, { column: 'b' }]);
  t.deepEqual(await query.orderBy('b').orderBy('a').toArray(), expected);
});

const Keyed = { key: types.int(), id: types.int(), text: types.string() };

for (const [shape, keyOf] of Object.entries({
  'a few keys': (i) => scramble(i) % 5,
  'one key': () => 7,
  'rising keys': (i) => i >> 2,
  'falling keys': (i) => -1 - (i >> 2),
  'one common key among rare ones': (i) => (i % 10 === 0 ? scramble(i) : 2 ** 31),
})) {
  test.serial(`ties under desc keep input order when spilled: ${shape}`, async (t) => {
    const db = await openDb(t, { threads: 3 });
    const rows = times(WIDE_ROWS, (id) => ({ key: keyOf(id), id, text: paddedText(id, 1024) }));
    const expected = oracle.sort(rows, [{ column: 'key', descending: true }]);
    const query = db.from(rows, Keyed).orderBy(desc('key'));
    await assertStreams(t, query, rows.length, (i) => expected[i]);
    assertSpilled(t, db);
  });
}

test.serial('keys that differ only after 5,000 characters sort when spilled', async (t) => {
  const db = await openDb(t);
  const row = (n) => ({ v: 'p'.repeat(5000) + paddedText(n, 10) });
  const rows = generate(10_000, (i) => row((i * 7919) % 10_000));
  await assertStreams(t, db.from(rows, { v: types.string() }).orderBy('v'), 10_000, row);
  assertSpilled(t, db);
});

test.serial('millions of narrow rows sort stably', async (t) => {
  const db = await openDb(t);
  const [keys, each] = [1000, 3000];
  const rows = generate(keys * each, (id) => ({ key: keys - 1 - (id % keys), id }));
  const query = db.from(rows, { key: types.int32(), id: types.int32() }).orderBy('key');
  await assertStreams(t, query, keys * each, (i) => {
    const key = Math.floor(i / each);
    return { key, id: (i % each) * keys + keys - 1 - key };
  });
  assertSpilled(t, db);
});
