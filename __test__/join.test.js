import test from 'ava';
import { types } from 'spillway';
import { assertRowsInAnyOrder } from './support/compare.js';
import { fromValues, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';
import { SCALARS } from './support/scalars.js';

const key = types.int().nullable();

function table(schema, ...tuples) {
  const names = Object.keys(schema);
  const rows = tuples.map((tuple) => Object.fromEntries(tuple.map((v, i) => [names[i], v])));
  return { schema, rows };
}

const joinOf = (db, left, right, options) =>
  db.from(left.rows, left.schema).join(db.from(right.rows, right.schema), options);

const LEFT = table({ id: key, l: types.string() }, [1, 'a'], [2, 'b'], [2, 'c'], [null, 'd']);
const RIGHT = table({ id: key, r: types.int32() }, [2, 10], [2, 20], [3, 30], [null, 40]);
const MATCHES = ['2 b 10', '2 b 20', '2 c 10', '2 c 20'];
const [LEFT_ONLY, RIGHT_ONLY] = [
  ['1 a null', 'null d null'],
  ['3 null 30', 'null null 40'],
];

const [l, r] = [types.string(), types.int32()];
const EXPECTED = {
  inner: [MATCHES, { l, r }],
  left: [[...MATCHES, ...LEFT_ONLY], { l, r: r.nullable() }],
  right: [[...MATCHES, ...RIGHT_ONLY], { l: l.nullable(), r }],
  full: [[...MATCHES, ...LEFT_ONLY, ...RIGHT_ONLY], { l: l.nullable(), r: r.nullable() }],
  semi: [['2 b', '2 c'], { l }],
  anti: [['1 a', 'null d'], { l }],
};

for (const [kind, [lines, columns]] of Object.entries(EXPECTED)) {
  test(`${kind}: repeated, unmatched and null keys`, async (t) => {
    const rows = await joinOf(await openDb(t), LEFT, RIGHT, { on: 'id', kind }).toArray();
    const found = rows.map((row) => Object.values(row).map(String).join(' '));
    t.deepEqual(found.sort(), lines.toSorted());
  });

  test(`${kind}: an empty side gives the right rows and the full schema`, async (t) => {
    const db = await openDb(t);
    const [noLeft, noRight] = [table(LEFT.schema), table(RIGHT.schema)];
    for (const [left, right] of [
      [noLeft, RIGHT],
      [LEFT, noRight],
      [noLeft, noRight],
    ]) {
      const query = joinOf(db, left, right, { on: 'id', kind });
      const expected = oracle.join(left, right, { on: { id: 'id' }, kind });
      assertRowsInAnyOrder(t, await query.toArray(), expected);
      t.deepEqual(await query.omit('id').schema(), columns);
    }
  });
}

test('a null in either of two keys matches nothing', async (t) => {
  const db = await openDb(t);
  const both = table({ a: key, b: key }, [1, null], [1, 2]);
  const [withNull, whole] = both.rows;
  const rows = (kind) => joinOf(db, both, both, { on: ['a', 'b'], kind }).toArray();
  t.deepEqual(await rows('inner'), [whole]);
  assertRowsInAnyOrder(t, await rows('full'), [whole, withNull, withNull]);
  t.deepEqual(await rows('anti'), [withNull]);
});

test('keys with different names both appear, left columns first', async (t) => {
  const left = table({ n: key, customer: key }, [1, 7], [2, 8]);
  const right = table({ cid: key, m: key }, [7, 3], [9, 4]);
  const query = joinOf(await openDb(t), left, right, { on: { customer: 'cid' }, kind: 'full' });
  assertRowsInAnyOrder(t, await query.toArray(), [
    { n: 1, customer: 7, cid: 7, m: 3 },
    { n: 2, customer: 8, cid: null, m: null },
    { n: null, customer: null, cid: 9, m: 4 },
  ]);
});

test("a suffix is added only to the right's names that clash", async (t) => {
  const left = table({ id: key, boss: key }, [1, 2]);
  const right = table({ id: key, boss: key, floor: key }, [2, 3, 4]);
  const query = joinOf(await openDb(t), left, right, { on: { boss: 'id' }, suffix: '_up' });
  assertRowsInAnyOrder(t, await query.toArray(), [
    { id: 1, boss: 2, id_up: 2, boss_up: 3, floor: 4 },
  ]);
});

test('a suffix that makes another clash is an error', async (t) => {
  const db = await openDb(t);
  const [left, right] = [table({ id: key, x: key, x2: key }), table({ id: key, x: key })];
  t.throws(() => joinOf(db, left, right, { on: 'id', suffix: '2' }), {
    instanceOf: TypeError,
    message: /x2/,
  });
});

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`each edge value of ${kind} matches itself and no other`, async (t) => {
    const values = fromValues(await openDb(t), [...ascending, null], type.nullable());
    const expected = ascending.map((v) => ({ v }));
    assertRowsInAnyOrder(t, await values.join(values, { on: 'v' }).toArray(), expected);
  });
}

// In each case only the first value of the left has an equal on the right.
for (const [name, leftType, leftValues, rightType, rightValues] of [
  ['-0 and 0', types.float(), [-0, 1], types.float(), [0]],
  ['int32 and int', types.int32(), [-5, 7], types.int(), [-5, 2 ** 32 + 7]],
  ['int and bigint', types.int(), [5, 7], types.bigint(), [5n, 2n ** 62n + 7n]],
  ['int and float', types.int(), [2, 3], types.float(), [2, 3.5]],
  ['float32 and float', types.float32(), [0.5, Math.fround(0.1)], types.float(), [0.5, 0.1]],
  ['two scales', types.decimal(5, 1), ['1.5', '2.5'], types.decimal(9, 3), ['1.500', '0.025']],
  [
    'two units of time',
    types.timestamp(),
    [new Date(1), new Date(2)],
    types.timestamp('us'),
    ['1970-01-01T00:00:00.001000Z', '1970-01-01T00:00:00.002001Z'],
  ],
]) {
  test(`keys match by value: ${name}`, async (t) => {
    const db = await openDb(t);
    const right = fromValues(db, rightValues, rightType).rename({ v: 'w' });
    const joined = fromValues(db, leftValues, leftType).join(right, { on: { v: 'w' } });
    t.deepEqual(await joined.toArray(), [{ v: leftValues[0], w: rightValues[0] }]);
  });
}
