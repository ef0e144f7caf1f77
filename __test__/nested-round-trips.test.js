// Random nested types and JSON on every way through the engine, against a naive order.

import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { comparator, count, desc, deserialize, lit, serialize, types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { paddedText, times } from './support/data.js';
import { assertSpilled, fromValues, openDb, valuesOf } from './support/database.js';
import { newPath } from './support/files.js';
import { arbitraryShape, compareAs, exactText, withValues } from './support/nested-values.js';
import { jsonShape, listShape, mapShape, nullableShape } from './support/nested-values.js';
import { scalarShape, structShape, tupleShape } from './support/nested-values.js';
import { SCALARS } from './support/scalars.js';

const maybeNullable = (shapes) => fc.oneof(shapes, shapes.map(nullableShape));
const nested = withValues(maybeNullable(arbitraryShape()));
const keyable = withValues(arbitraryShape({ keyable: true, depth: 2 }));
const scalars = fc.constantFrom(...Object.keys(SCALARS).map((kind) => scalarShape(kind)));
const anything = withValues(maybeNullable(fc.oneof(scalars, arbitraryShape())));

const assertSame = (actual, expected) =>
  assert.deepEqual(actual.map(exactText), expected.map(exactText));

const sorted = (shape, values) => values.toSorted((a, b) => compareAs(shape, a, b));
const equalTo = (shape, value) => (other) => compareAs(shape, value, other) === 0;
const distinct = (shape, values) =>
  values.filter((value, at) => values.findIndex(equalTo(shape, value)) === at);

function numbered(db, { shape, values }) {
  const rows = values.map((v, id) => ({ id, v }));
  return db.from(rows, { id: types.int(), v: shape.type });
}

async function assertForAll(t, cases, check, runs = 150) {
  const db = await openDb(t);
  await assertProperty(t, cases, (example) => check(db, example), runs);
}

test('values come back as they went in', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const query = fromValues(db, values, shape.type);
    assertSame(await valuesOf(query), values);
    assert.equal(String((await query.derive((r) => r).schema()).v), String(shape.type));
  }));

test('values survive a CSV file', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const path = newPath();
    await numbered(db, { shape, values }).writeCsv(path);
    assertSame(await valuesOf(db.csv(path, { schema: { v: shape.type } })), values);
  }));

test('values survive a cast to JSON, or to a string, and back', (t) =>
  assertForAll(t, anything, async (db, { shape, values }) => {
    // A string that is cast to JSON is read as JSON.
    if (shape.kind === 'string') return;
    for (const through of shape.parts ? [types.json(), types.string()] : [types.json()]) {
      const query = fromValues(db, values, shape.type);
      const back = query.select((r) => ({ v: r.v.cast(through).cast(shape.type) }));
      assertSame(await valuesOf(back), values);
    }
  }));

test('values survive as literals', (t) =>
  assertForAll(t, nested, async (db, { values }) => {
    const one = fromValues(db, [1], types.int());
    for (const value of values.slice(0, 3)) {
      // A literal's own type may be JSON, or have the fields of an object in another order.
      assert.deepEqual(await valuesOf(one.select(() => ({ v: lit(value) }))), [value]);
    }
  }));

test('a sort has the one order', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const query = fromValues(db, values, shape.type);
    assertSame(await valuesOf(query.orderBy('v')), sorted(shape, values));
    const present = values.filter((value) => value !== null);
    const falling = present.toSorted((a, b) => compareAs(shape, b, a));
    const top = query.where((r) => r.v.isNotNull()).orderBy(desc('v'));
    assertSame(await valuesOf(top.limit(5)), falling.slice(0, 5));
  }));

test('comparisons, with a column and with a literal, have the one order', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const [pivot, other = pivot] = values.filter((value) => value !== null);
    if (pivot === undefined) return;
    const rows = values.map((v) => ({ v, pivot }));
    const query = db.from(rows, { v: shape.type, pivot: shape.type }).select((r) => ({
      less: r.v.lt(r.pivot),
      equal: r.v.eq(pivot),
      atLeast: r.v.gte(pivot),
      among: r.v.in([pivot, other]),
      is: r.v.is(r.pivot),
    }));
    const expected = values.map((v) => {
      if (v === null) return { less: null, equal: null, atLeast: null, among: null, is: false };
      const order = compareAs(shape, v, pivot);
      const [equal, among] = [order === 0, [pivot, other].some(equalTo(shape, v))];
      return { less: order < 0, equal, atLeast: order >= 0, among, is: equal };
    });
    assert.deepEqual(await query.toArray(), expected);
  }));

test('after continues a sort from a value', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    if (values.length === 0) return;
    const rest = fromValues(db, values, shape.type).orderBy('v').after({ v: values[0] });
    const later = values.filter((value) => compareAs(shape, value, values[0]) > 0);
    assertSame(await valuesOf(rest), sorted(shape, later));
  }));

test('equal values form one group', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const groups = await numbered(db, { shape, values })
      .groupBy('v')
      .aggregate((r) => ({ first: r.id.min(), n: count() }))
      .orderBy('first')
      .toArray();
    const keys = distinct(shape, values);
    assert.deepEqual(
      groups.map(({ v, n }, at) => [compareAs(shape, v, keys[at]), n]),
      keys.map((key) => [0, values.filter(equalTo(shape, key)).length]),
    );
  }));

test('groups() cuts where the key changes', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const keys = [];
    for await (const { key } of numbered(db, { shape, values }).groupBy('v').groups())
      keys.push(key.v);
    assertSame(keys, sorted(shape, distinct(shape, values)));
  }));

test('min and max have the one order', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const query = fromValues(db, values, shape.type);
    const { min, max } = await query.aggregate((r) => ({ min: r.v.min(), max: r.v.max() })).first();
    const present = sorted(shape, values).filter((value) => value !== null);
    assert.equal(compareAs(shape, min, present[0] ?? null), 0);
    assert.equal(compareAs(shape, max, present.at(-1) ?? null), 0);
  }));

test('equal values join', (t) =>
  assertForAll(t, nested, async (db, { shape, values }) => {
    const side = numbered(db, { shape, values });
    const joined = side.join(side, { on: 'v', suffix: '2' }).orderBy('id', 'id2');
    const expected = values.flatMap((v, id) =>
      values.flatMap((other, id2) =>
        v !== null && compareAs(shape, v, other) === 0 ? [{ id, v, id2 }] : [],
      ),
    );
    assertSame(await joined.toArray(), expected);
  }));

test('a table keeps values', (t) =>
  assertForAll(
    t,
    nested,
    async (db, { shape, values }) => {
      const table = await db.table('t', { id: types.int(), v: shape.type }, { key: 'id' });
      await table.insertMany(numbered(db, { shape, values }));
      assertSame(await valuesOf(table), values);
      const reversed = values.toReversed();
      await Promise.all(reversed.map((v, id) => table.update(id, { v })));
      assertSame(
        values.map((_, id) => table.get(id).v),
        reversed,
      );
      if (values.length > 0) {
        const [v] = values;
        const matches = table.where((r) => r.v.is(v));
        assertSame(await valuesOf(matches), reversed.filter(equalTo(shape, v)));
        await table.updateWhere((r) => r.id.eq(0), { v });
        assertSame([table.get(0).v], [v]);
      }
      await db.dropTable('t');
    },
    60,
  ));

test('keys, indexes and large lists have the one order', (t) =>
  assertForAll(
    t,
    keyable,
    async (db, { shape, values }) => {
      const keys = distinct(shape, values);
      if (keys.length < 2) return;
      const [low, high] = sorted(shape, keys.slice(0, 2));
      const isBetween = (v) => compareAs(shape, v, low) >= 0 && compareAs(shape, v, high) <= 0;
      const inRange = sorted(shape, keys).filter(isBetween);

      const schema = { v: shape.type, copy: shape.type };
      const table = await db.table('t', schema, { key: 'v', indexes: { i: { on: 'copy' } } });
      await table.insertMany(keys.map((v) => ({ v, copy: v })));
      assertSame(await valuesOf(table), sorted(shape, keys));
      assertSame(await valuesOf(table.where((r) => r.copy.between(low, high))), inRange);
      assertSame([table.get(high).copy], [high]);
      await assert.rejects(table.insert({ v: low, copy: low }), { code: 'DUPLICATE_KEY' });
      assert.equal(await table.update(low, { v: low, copy: high }), true);
      assert.equal(await table.delete(low), true);
      assert.equal(table.get(low), undefined);

      const list = (await db.largeList('l', { owner: shape.type, element: shape.type })).of(low);
      await list.addMany(keys);
      assertSame(await list.range(low, high), inRange);
      assert.equal(await list.removeRange(low, high), inRange.length);
      await db.verify();
      await Promise.all([db.dropTable('t'), db.dropLargeList('l')]);
    },
    60,
  ));

test('serialize and deserialize keep any value', (t) =>
  assertProperty(
    t,
    anything,
    async ({ shape: { type }, values }) => {
      const again = values.map((value) => deserialize(type, serialize(type, value)));
      assertSame(again, values);
    },
    500,
  ));

test('bytes that are cut, extended or changed give an error, or a value that has them', (t) =>
  assertProperty(
    t,
    fc.tuple(anything, fc.nat(), fc.nat(255)),
    async ([{ shape, values }, place, byte]) => {
      const refused = { code: 'BAD_INPUT' };
      for (const bytes of values.map((value) => serialize(shape.type, value))) {
        const at = place % bytes.length;
        assert.throws(() => deserialize(shape.type, bytes.subarray(0, at)), refused);
        assert.throws(() => deserialize(shape.type, Uint8Array.of(...bytes, byte)), refused);
        let value;
        try {
          value = deserialize(shape.type, bytes.with(at, byte));
        } catch (error) {
          assert.equal(error.code, 'BAD_INPUT');
          continue;
        }
        // JSON has several spellings of one value.
        if (!String(shape.type).includes('json'))
          assert.deepEqual(serialize(shape.type, value), bytes.with(at, byte));
      }
    },
    500,
  ));

test('comparator has the one order', (t) =>
  assertProperty(
    t,
    anything,
    async ({ shape, values }) => {
      const compare = comparator(shape.type);
      for (const a of values) {
        for (const b of values.slice(0, 8))
          assert.equal(Math.sign(compare(a, b)) + 0, Math.sign(compareAs(shape, a, b)) + 0);
      }
    },
    500,
  ));

const SPILLED = [
  listShape(nullableShape(scalarShape('string'))),
  tupleShape(scalarShape('float'), listShape(scalarShape('bytes'))),
  structShape({ price: scalarShape('wideDecimal'), at: scalarShape('timestamp') }),
  mapShape(scalarShape('int32'), scalarShape('float32')),
  jsonShape,
].map(nullableShape);

for (const shape of SPILLED) {
  test.serial(`${shape.type} through a spilled sort, group and join`, async (t) => {
    const samples = fc.sample(shape.arbitrary, { seed: 1, numRuns: 500 });
    const rows = times(10_000, (id) => ({
      id,
      v: samples[id % 500],
      padding: paddedText(id % 5000, 4000),
    }));
    async function spilled(steps) {
      const db = await openDb(t);
      const schema = { id: types.int(), v: shape.type, padding: types.string() };
      const result = await steps(db.from(rows, schema)).toArray();
      assertSpilled(t, db);
      return result;
    }
    const texts = (all) => all.map(({ id, v }) => `${id} ${exactText(v)}`).join('\n');

    const inOrder = rows.toSorted((a, b) => compareAs(shape, a.v, b.v));
    t.true(texts(await spilled((query) => query.orderBy('v'))) === texts(inOrder));

    const groups = await spilled((query) =>
      query.groupBy('v', 'padding').aggregate((r) => ({ id: r.id.min(), n: count() })),
    );
    t.true(groups.every(({ n }) => n === 2));
    t.true(texts(groups.toSorted((a, b) => a.id - b.id)) === texts(rows.slice(0, 5000)));

    const options = { on: ['v', 'padding'], kind: 'semi' };
    const matched = await spilled((query) => query.join(query, options).orderBy('id'));
    t.true(texts(matched) === texts(rows.filter(({ v }) => v !== null)));
  });
}
