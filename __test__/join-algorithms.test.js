// Every join algorithm gives the oracle's rows, and so agrees with every other.

import test from 'ava';
import { count, types } from 'spillway';
import { assertRowsInAnyOrder } from './support/compare.js';
import { Random, paddedText, times } from './support/data.js';
import { assertNoSpillFiles, assertSpilled, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';
import { algorithmsOf } from './support/plan-nodes.js';
import { SCALARS } from './support/scalars.js';
import { assertIdle, newDbPath } from './support/store.js';

const { JOIN_ALGORITHMS, JOIN_KINDS, NESTED_LOOPS } = oracle;

const nullableInt = types.int().nullable();

const bothKnown = (a, b) => a !== null && b !== null;

// Each has the `on` that the engine is given, and what that means to the oracle.
const CONDITIONS = {
  'one key': { on: { a: 'x' }, meaning: { on: { a: 'x' } } },
  'two keys': { on: { b: 'y', a: 'x' }, meaning: { on: { a: 'x', b: 'y' } } },
  'an equality and an inequality': {
    on: (l, r) => l.b.lt(r.y).and(r.x.eq(l.a)),
    meaning: { on: { a: 'x' }, holds: (l, r) => bothKnown(l.b, r.y) && l.b < r.y },
  },
  // In an outer join these decide what matches, and must not drop rows as a filter would.
  'an equality and a test of each side': {
    on: (l, r) => l.a.eq(r.x).and(l.b.gt(0)).and(r.y.isNot(1)),
    meaning: { on: { a: 'x' }, holds: (l, r) => l.b > 0 && r.y !== 1 },
  },
  'a range': {
    on: (l, r) => l.a.between(r.x, r.x.add(r.y)),
    meaning: {
      holds: (l, r) => l.a !== null && bothKnown(r.x, r.y) && l.a >= r.x && l.a <= r.x + r.y,
    },
    algorithms: NESTED_LOOPS,
  },
  'either of two equalities': {
    on: (l, r) => l.a.eq(r.x).or(l.b.eq(r.x)),
    meaning: { holds: (l, r) => r.x !== null && (l.a === r.x || l.b === r.x) },
    algorithms: NESTED_LOOPS,
  },
};

/** Rows with a skewed key out of `keys`, a small number, and text that tells them apart. */
function side(seed, [key, small, text], { length, keys, padding = 10 }) {
  const random = new Random(seed);
  const orNull = (value) => (random.oneIn(10) ? null : value);
  const row = (i) => ({
    [key]: orNull(random.oneIn(100) ? 3 : random.below(keys)),
    [small]: orNull(random.below(3)),
    [text]: paddedText(i, padding),
  });
  const schema = { [key]: nullableInt, [small]: nullableInt, [text]: types.string() };
  return { schema, rows: times(length, row) };
}

const leftSide = (size) => side(1, ['a', 'b', 'l'], size);
const rightSide = (size) => side(2, ['x', 'y', 'r'], size);

const openStore = (t, options) => openDb(t, { path: newDbPath(), ...options });

async function tableOf(db, name, { schema, rows }, options) {
  const table = await db.table(name, schema, options);
  await table.insertMany(rows);
  return table;
}

const indexed = (db, right, name = 'right') =>
  tableOf(db, name, right, { indexes: { byX: { on: ['x'] } } });

for (const [name, { on, meaning, algorithms = JOIN_ALGORITHMS }] of Object.entries(CONDITIONS)) {
  test.serial(`every algorithm and kind, on ${name}`, async (t) => {
    for (const [threads, leftLength, rightLength] of [
      [1, 1025, 300],
      [2, 300, 1025],
      [2, 0, 5],
      [2, 5, 0],
      [1, 0, 0],
    ]) {
      const db = await openStore(t, { threads });
      const left = leftSide({ length: leftLength, keys: 500, padding: 50 });
      const right = rightSide({ length: rightLength, keys: 600, padding: 50 });
      const [from, table] = [db.from(left.rows, left.schema), await indexed(db, right)];
      for (const kind of JOIN_KINDS) {
        const expected = oracle.join(left, right, { ...meaning, kind });
        const schema = await from.join(table, { on, kind }).schema();
        for (const using of algorithms) {
          const query = from.join(table, { on, kind, using });
          const label = `${kind} ${using} of ${leftLength} and ${rightLength} rows`;
          assertRowsInAnyOrder(t, await query.toArray(), expected, label);
          t.is(await query.count(), expected.length, label);
          t.deepEqual(await query.schema(), schema, label);
          t.deepEqual(await algorithmsOf(query, 'join'), [using], label);
        }
      }
      assertIdle(t, db);
    }
  });
}

for (const [name, threads] of [
  ['one key', 1],
  ['an equality and an inequality', 2],
]) {
  test.serial(`every algorithm and kind, on ${name}, with sides past the budget`, async (t) => {
    const { on, meaning } = CONDITIONS[name];
    const db = await openStore(t, { threads });
    const size = { length: 300, keys: 300, padding: 60_000 };
    const [left, right] = [leftSide(size), rightSide(size)];
    const [from, table] = [await tableOf(db, 'left', left), await indexed(db, right)];
    // Rows are told apart by the start of their text, and its length shows that it came whole.
    const shortened = (rows) =>
      rows.map((row) => {
        const brief = (text) => text && `${text.slice(0, 10)} ${text.length}`;
        return { ...row, l: brief(row.l), r: brief(row.r) };
      });
    for (const kind of JOIN_KINDS) {
      const expected = shortened(oracle.join(left, right, { ...meaning, kind }));
      for (const using of JOIN_ALGORITHMS) {
        // A loop over single rows or pages reads the right side once for each, so give it few.
        const isSlow = using === 'nested-loop' || using === 'page-nested-loop';
        const few = { ...left, rows: left.rows.slice(0, 8) };
        const wanted = isSlow ? shortened(oracle.join(few, right, { ...meaning, kind })) : expected;
        const query = (isSlow ? from.limit(8) : from).join(table, { on, kind, using });
        const spilled = db.stats().spilledBytes;
        assertRowsInAnyOrder(t, shortened(await query.toArray()), wanted, `${kind} ${using}`);
        if (using !== 'index' && kind === 'full') t.true(db.stats().spilledBytes > spilled, using);
        assertIdle(t, db);
      }
    }
    assertSpilled(t, db);
    assertNoSpillFiles(t, db);
  });
}

test.serial('every algorithm matches each edge value to itself and no other', async (t) => {
  const db = await openStore(t);
  for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
    const rows = [null, ...ascending.toReversed()].map((x) => ({ x }));
    const table = await indexed(db, { schema: { x: type.nullable() }, rows }, kind);
    for (const using of JOIN_ALGORITHMS) {
      const found = await table.join(table, { on: 'x', using }).toArray();
      assertRowsInAnyOrder(t, found, rows.slice(1), `${kind} ${using}`);
    }
  }
});

// In each case only the first values are equal. The second would be, if one were rounded or cut.
for (const [name, ...sides] of [
  ['-0 and 0', [types.float(), -0, 1], [types.float(), 0, 2]],
  ['int32 and int', [types.int32(), -5, 7], [types.int(), -5, 2 ** 32 + 7]],
  ['bigint and float', [types.bigint(), 5n, 2n ** 53n + 1n], [types.float(), 5, 2 ** 53]],
  ['int and float', [types.int(), 2, 3], [types.float(), 2, 3.25]],
  ['float32 and float', [types.float32(), 0.5, Math.fround(0.1)], [types.float(), 0.5, 0.1]],
  ['two scales', [types.decimal(5, 1), '1.5', '2.5'], [types.decimal(9, 3), '1.500', '2.501']],
  [
    'two units of time',
    [types.timestamp(), new Date(1), new Date(2)],
    [types.timestamp('us'), '1970-01-01T00:00:00.001000Z', '1970-01-01T00:00:00.002001Z'],
  ],
]) {
  test.serial(`every algorithm matches keys by value: ${name}`, async (t) => {
    const db = await openStore(t);
    for (const [i, both] of [sides, sides.toReversed()].entries()) {
      const [[leftType, ...as], [rightType, ...xs]] = both;
      const left = db.from(
        as.map((a) => ({ a })),
        { a: leftType },
      );
      const right = { schema: { x: rightType }, rows: xs.map((x) => ({ x })) };
      const table = await tableOf(db, `right${i}`, right, { key: 'x' });
      for (const using of JOIN_ALGORITHMS) {
        const found = await left.join(table, { on: { a: 'x' }, using }).toArray();
        assertRowsInAnyOrder(t, found, [{ a: as[0], x: xs[0] }], using);
      }
    }
  });
}

test.serial('an index join sees its table through filters and new names', async (t) => {
  const db = await openStore(t);
  const left = leftSide({ length: 200, keys: 150 });
  const right = rightSide({ length: 300, keys: 200 });
  const narrowed = (await indexed(db, right))
    .where((r) => r.y.gt(0))
    .derive((r) => ({ twice: r.y.mul(2) }))
    .rename({ x: 'a' })
    .omit('y');
  const meaning = {
    schema: { a: nullableInt, r: types.string(), twice: nullableInt },
    rows: right.rows.filter(({ y }) => y > 0).map(({ x, y, r }) => ({ a: x, r, twice: 2 * y })),
  };
  for (const kind of JOIN_KINDS) {
    const query = db.from(left.rows, left.schema).join(narrowed, { on: 'a', kind, using: 'index' });
    const expected = oracle.join(left, meaning, { on: { a: 'a' }, kind });
    assertRowsInAnyOrder(t, await query.toArray(), expected, kind);
  }
});

test.serial('an index join finds more rows for one key than memory holds', async (t) => {
  const db = await openStore(t);
  const rows = times(6000, (i) => ({ x: i === 0 ? 0 : 1, r: paddedText(i, 4000) }));
  const table = await indexed(db, { schema: { x: types.int(), r: types.string() }, rows });
  const summary = db
    .from([{ x: 1 }, { x: 2 }, { x: 1 }], { x: types.int() })
    .join(table, { on: 'x', kind: 'full', using: 'index' })
    .aggregate((r) => ({ rows: count(), texts: r.r.count(), last: r.r.max() }));
  t.deepEqual(await summary.toArray(), [{ rows: 12_000, texts: 11_999, last: rows.at(-1).r }]);
  assertIdle(t, db);
});

test.serial('a condition shares no column, so a clash needs a suffix', async (t) => {
  const db = await openDb(t);
  const ids = db.from([{ id: 1 }, { id: 2 }], { id: types.int() });
  const on = (l, r) => l.id.eq(r.id.add(1));
  t.throws(() => ids.join(ids, { on }), { instanceOf: TypeError, message: /\bid\b.*suffix/s });
  t.deepEqual(await ids.join(ids, { on, suffix: '2' }).toArray(), [{ id: 2, id2: 1 }]);
  t.deepEqual(await ids.join(ids, { on, kind: 'anti' }).toArray(), [{ id: 1 }]);
});

test.serial('every algorithm frees everything when its reader leaves early', async (t) => {
  const db = await openStore(t);
  const size = { length: 5000, keys: 50, padding: 4000 };
  const [left, table] = [leftSide(size), await indexed(db, rightSide(size))];
  for (const using of JOIN_ALGORITHMS) {
    const query = db.from(left.rows, left.schema).join(table, { on: { a: 'x' }, using });
    const rows = query[Symbol.asyncIterator]();
    const { value } = await rows.next();
    t.is(value.a, value.x, using);
    await rows.return();
    assertIdle(t, db);
    assertNoSpillFiles(t, db);
  }
});
