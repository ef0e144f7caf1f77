// Nested types and JSON by example: their expressions, their text, their limits and their errors.

import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import test from 'ava';
import { comparator, deserialize, lit, open, serialize, types, when } from 'spillway';
import { MiB, times } from './support/data.js';
import { assertRecovered, assertWithinBudget, fromValues } from './support/database.js';
import { openDb, valuesOf } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const { int, float, string, json, list, tuple, struct, map } = types;

const Line = struct({ sku: string(), price: types.decimal(6, 2), tags: list(string()).nullable() });

/** What an expression of `v` gives for each value. */
async function computed(t, type, values, build) {
  const query = fromValues(await openDb(t), values, type);
  return valuesOf(query.select((r) => ({ v: build(r.v) })));
}

test('a type prints as it is written', (t) => {
  t.is(
    String(map(string(), tuple(json(), struct({ a: int().nullable(), 'b c': list(float()) })))),
    't.map(t.string(), t.tuple(t.json(), t.struct({ a: t.int().nullable(), "b c": t.list(t.float()) })))',
  );
});

test('a wrong part is refused', (t) => {
  const wrong = [
    () => list(),
    () => list(int),
    () => list(int(), int()),
    () => list(types.serial()),
    () => tuple(),
    () => struct({}),
    () => struct([int()]),
    () => map(string()),
  ];
  for (const make of wrong) t.throws(make, { instanceOf: TypeError });
});

test('at counts from either end, and gives null out of range', async (t) => {
  const [type, lists] = [list(int().nullable()).nullable(), [[1, null, 3], [4], [], null]];
  const at = (index) => computed(t, type, lists, (v) => v.at(index));
  t.deepEqual(await at(0), [1, 4, null, null]);
  t.deepEqual(await at(-1), [3, 4, null, null]);
  t.deepEqual(await at(-3), [1, null, null, null]);
  t.deepEqual(await at(Number.MAX_SAFE_INTEGER), [null, null, null, null]);
  t.deepEqual(await computed(t, type, lists, (v) => v.at(v.length().sub(1))), [3, 4, null, null]);

  const pair = tuple(string(), types.bigint());
  t.deepEqual(await computed(t, pair, [['a', 1n]], (v) => v.at(0)), ['a']);
  t.deepEqual(await computed(t, pair, [['a', 1n]], (v) => v.at(-1)), [1n]);
  t.deepEqual(await computed(t, pair, [['a', 1n]], (v) => v.at(2)), [null]);
});

test('field, at and get reach through several levels', async (t) => {
  const type = map(types.date(), list(Line));
  const line = { sku: 'a\0b', price: '1.50', tags: ['x', 'y'] };
  const values = [new Map([['2031-03-30', [line]]]), new Map()];
  const first = (v) => v.get('2031-03-30').at(0);
  t.deepEqual(await computed(t, type, values, first), [line, null]);
  t.deepEqual(await computed(t, type, values, (v) => first(v).field('sku')), ['a\0b', null]);
  const doubled = (v) => first(v).field('price').mul(2);
  t.deepEqual(await computed(t, type, values, doubled), ['3.00', null]);
  t.deepEqual(await computed(t, type, values, (v) => v.length()), [1, 0]);
});

test('includes and get find what eq would', async (t) => {
  const cases = [
    [int(), [1, 2], 2, 2.5],
    [float(), [NaN, -0], 0, 1],
    [float(), [NaN], NaN, Infinity],
    [types.float32(), [0.1], 0.1, 0.2],
    [types.bigint(), [2n ** 60n], 2n ** 60n, 2n ** 60n + 1n],
    [types.decimal(4, 2), ['1.50'], 1.5, '1.501'],
    [types.timestamp('us'), ['1970-01-01T00:00:00.001Z'], new Date(1), new Date(2)],
    [string(), ['ab', ''], '', 'a'],
    [tuple(string(), float()), [['a', -0]], ['a', 0], ['a', 1]],
    [list(int()), [[1], []], [], [1.5]],
    [json(), [{ a: 1, b: 2 }], { b: 2, a: 1 }, 'a'],
  ];
  for (const [type, elements, present, absent] of cases) {
    const entries = new Map(elements.map((element) => [element, 7]));
    const inList = (value) => computed(t, list(type), [elements], (v) => v.includes(value));
    const inMap = (value) => computed(t, map(type, int()), [entries], (v) => v.get(value));
    const found = [inList(present), inList(absent), inMap(present), inMap(absent)];
    t.deepEqual((await Promise.all(found)).flat(), [true, false, 7, null], String(type));
  }
});

test('includes is null only for a null list or a null value', async (t) => {
  const lists = [[1, null], [2, null], [null, 2], null];
  const type = list(int().nullable()).nullable();
  t.deepEqual(await computed(t, type, lists, (v) => v.includes(1)), [true, false, false, null]);
  const hasFirst = (v) => v.includes(v.at(0));
  t.deepEqual(await computed(t, type, lists, hasFirst), [true, true, null, null]);
});

test('parts of JSON are JSON, compare by value and can be cast', async (t) => {
  const values = [{ n: 10, s: 'é"', a: [1, [2]] }, { n: 9, s: null }, [5], 'text'];
  const of = (build) => computed(t, json(), values, build);
  t.deepEqual(await of((v) => v.field('a').at(-1)), [[2], null, null, null]);
  t.deepEqual(await of((v) => v.get('s').isNull()), [false, true, true, true]);
  t.deepEqual(await of((v) => v.length()), [null, null, 1, null]);
  t.deepEqual(await of((v) => v.field('n').gt(9)), [true, false, null, null]);
  t.deepEqual(await of((v) => v.field('s').eq('é"')), [true, null, null, null]);
  t.deepEqual(await of((v) => v.field('n').cast(int()).add(1)), [11, 10, null, null]);
  t.deepEqual(await of((v) => v.field('s').cast(string())), ['é"', null, null, null]);
  t.deepEqual(await of((v) => v.field('a').cast(string())), ['[1,[2]]', null, null, null]);
  await t.throwsAsync(
    of((v) => v.field('s').cast(int())),
    { code: 'BAD_INPUT', message: /expected int/ },
  );
});

test('when and coalesce take literals, and unify the types of parts', async (t) => {
  const of = (build) => computed(t, list(int()).nullable(), [[1], null], build);
  t.deepEqual(await of((v) => v.coalesce([])), [[1], []]);
  t.deepEqual(await of((v) => v.coalesce([0.5, null])), [[1], [0.5, null]]);
  t.deepEqual(await of((v) => when(v.isNull(), [], ['a'])), [['a'], []]);
  t.deepEqual(await of(() => lit([])), [[], []]);
  const line = { tags: null, price: '2.00', sku: 'a' };
  const filled = (v) => v.coalesce({ price: 2, sku: 'a' });
  t.deepEqual(await computed(t, Line.nullable(), [null], filled), [line]);
});

test('a cast between nested types keeps every value or fails', async (t) => {
  const cast = (from, value, to) => computed(t, from, [value], (v) => v.cast(to));
  t.deepEqual(await cast(list(int()), [1], list(types.decimal(3, 1))), [['1.0']]);
  t.deepEqual(await cast(list(int()), [1, 2], tuple(float(), types.bigint())), [[1, 2n]]);
  const singles = list(types.float32().nullable());
  t.deepEqual(await cast(singles, [0.1], list(float())), [[Math.fround(0.1)]]);
  await t.throwsAsync(cast(list(float()), [1, 2.5], list(int())), {
    code: 'BAD_INPUT',
    message: /column "v", at \[1\]: "2.5" does not fit int/,
  });
  await t.throwsAsync(cast(singles, [null], list(float())), { message: /found null/ });
});

test('lists join with lists of a wider type', async (t) => {
  const db = await openDb(t);
  const left = fromValues(db, [[1], [2], [0]], list(types.int32()));
  const right = fromValues(db, [[2], [2.5], [-0]], list(float().nullable()));
  t.deepEqual(await valuesOf(left.join(right, { on: 'v' }).orderBy('v')), [[0], [2]]);
});

test('a wrong operation throws at the call', async (t) => {
  const db = await openDb(t);
  const query = db.from([], { line: Line, ints: list(int()), pair: tuple(int(), int()), n: int() });
  const wrong = [
    [(r) => r.line.field('nope'), /no field "nope", only "sku", "price", "tags"/],
    [(r) => r.n.field('a'), /field needs a struct or JSON/],
    [(r) => r.ints.at(0.5), /whole number/],
    [(r) => r.pair.at(r.n), /constant/],
    [(r) => r.ints.get(0), /get needs a map/],
    [(r) => r.ints.includes('a'), /cannot look for "a"/],
    [(r) => r.line.length(), /length needs/],
    [(r) => r.ints.eq(['a']), /cannot take .*list\(int\).* with \["a"\]/],
    [(r) => r.ints.eq(r.pair), /cannot take/],
    [(r) => r.ints.add(1), /cannot take|needs numbers/],
    [(r) => r.ints.cast(int()), /cannot cast/],
    [(r) => [r.n], /only values that a column can hold/],
  ];
  for (const [build, message] of wrong)
    t.throws(() => query.select((r) => ({ v: build(r) })), { instanceOf: TypeError, message });
});

test('a value that does not fit is refused with its row, column and path', async (t) => {
  const db = await openDb(t);
  const line = { sku: 'a', price: '1.00' };
  const cases = [
    [list(int()), 'no', ': expected an array, found "no"'],
    [list(int()), [1, 2.5], ', at [1]: expected a safe integer (int), found 2.5'],
    [list(int()), Array(1), ', at [0]: expected a safe integer (int), found undefined'],
    [tuple(int(), int()), [1], ': expected 2 elements, found 1'],
    [Line, new Map(), ': expected an object, found a Map'],
    [Line, { ...line, 'a b': 1 }, ', at ["a b"]: there is no such field'],
    [list(Line), [line, { ...line, tags: ['\ud800'] }], ', at [1].tags[0]: expected a well-formed'],
    [list(Line), [{ ...line, price: '1.001' }], ', at [0].price: "1.001" does not fit'],
    [list(types.date()), [''], ', at [0]: expected date'],
    [map(string(), int()), { a: 1 }, ': expected a Map, found an object'],
    [map(string(), int()), new Map([['a', null]]), ', at [0][1]: expected a safe integer'],
    [map(types.decimal(3, 1), int()), new Map(Object.entries({ 1: 1, '1.0': 2 })), ': a map has'],
    [json(), { a: [NaN] }, ', at .a[0]: expected a JSON value, found NaN'],
    [json(), [undefined], ', at [0]: expected a JSON value'],
    [json(), { at: new Date(0) }, ', at .at: expected a JSON value, whose objects are plain'],
    [list(json()), [1n], ', at [0]: expected a JSON value, found 1n'],
  ];
  for (const [type, value, fault] of cases) {
    const query = fromValues(db, [null, value], type.nullable());
    const error = await t.throwsAsync(query.toArray(), { code: 'BAD_INPUT' });
    t.like(error, { row: 2, column: 'v' });
    t.true(error.message.includes(`row 2, column "v"${fault}`), error.message);
  }
  await t.throwsAsync(fromValues(db, [null], json()).toArray(), { code: 'BAD_INPUT' });
  await assertRecovered(t, db);
});

test('values from another realm, and instances with getters, are taken', async (t) => {
  const type = struct({ m: map(string(), json()) });
  const foreign = runInNewContext(`({ m: new Map([['a', { b: [1] }]]) })`);
  class Holder {
    get m() {
      return foreign.m;
    }
  }
  const expected = { m: new Map([['a', { b: [1] }]]) };
  t.deepEqual(await computed(t, type, [foreign, new Holder()], (v) => v), [expected, expected]);
});

test('CSV has nested values as JSON', async (t) => {
  const type = struct({
    big: types.bigint(),
    price: types.decimal(4, 2),
    odd: list(float()),
    at: types.timestamp(),
    raw: types.bytes(),
    m: map(int(), json()),
  });
  const value = {
    big: 2n ** 62n,
    price: '1.5',
    odd: [NaN, -Infinity, -0],
    at: new Date(0),
    raw: Uint8Array.of(97, 0),
    m: new Map([[1, { a: null }]]),
  };
  const path = newPath();
  await fromValues(await openDb(t), [value], type).writeCsv(path, { header: false });
  t.is(
    readFileSync(path, 'utf8').replaceAll('""', "'"),
    `"{'big':4611686018427387904,'price':1.50,'odd':['NaN','-Infinity',-0],` +
      `'at':'1970-01-01T00:00:00.000Z','raw':'a\\\\x00','m':{'1':{'a':null}}}"\n`,
  );
});

async function readCell(t, type, text) {
  const path = newFile(`n,v\n1,"${text.replaceAll('"', '""')}"\n`);
  return (await valuesOf((await openDb(t)).csv(path, { schema: { v: type } })))[0];
}

test("CSV takes other writers' JSON", async (t) => {
  const text = ' { "price" : "2" ,\n "s\\u006bu": "\\ud83d\\ude00\\/" } ';
  t.deepEqual(await readCell(t, Line, text), { sku: '😀/', price: '2.00', tags: null });
  t.deepEqual(await readCell(t, map(int(), float()), '{"1":1e2}'), new Map([[1, 100]]));
  t.deepEqual(await readCell(t, json(), '{ "a b": 1, "a b": [ 2 ] }'), { 'a b': [2] });
  t.is(await readCell(t, json().nullable(), 'null'), null);
  t.is(await readCell(t, Line.nullable(), ''), null);
});

test('a bad cell is refused with its line, column and path', async (t) => {
  const cases = [
    [list(int()), '[1,"2"]', /at \[1\]: expected int, found "2"/],
    [list(types.int32()), '[2147483648]', /at \[0\]: .* does not fit int32/],
    [list(int()), '[1,]', /invalid JSON at byte 4/],
    [list(int()), '[01]', /invalid JSON/],
    [list(int()), '[1] 2', /expected the end/],
    [list(string()), '["\\ud800"]', /well-formed string/],
    [tuple(int()), '[1,2]', /expected 1 elements, found more/],
    [Line, '{"sku":"a"}', /at \.price: expected decimal\(6, 2\), found no value/],
    [Line, '{"sku":"a","sku":"b"}', /at \.sku: the field is given twice/],
    [Line, '{"other":1}', /at \.other: there is no such field/],
    [map(string(), int()), '{"a":1,"a":2}', /two keys that are equal/],
    [json(), "{'a':1}", /invalid JSON at byte 2/],
    [json(), 'null', /not nullable/],
  ];
  for (const [type, text, message] of cases) {
    const error = await t.throwsAsync(readCell(t, type, text), { code: 'BAD_INPUT', message });
    t.like(error, { line: 2, column: 'v' });
  }
});

const wrapped = (levels, wrap, core) => times(levels, () => wrap).reduce((v, f) => f(v), core);
const inArray = (value) => [value];

test('a type has up to 64 levels, in a table too', async (t) => {
  const [type, v] = [wrapped(64, list, float()), wrapped(64, inArray, 1.5)];
  t.throws(() => list(type), { code: 'LIMIT' });
  t.throws(() => wrapped(20, (part) => tuple(part, part), int()), { code: 'LIMIT' });

  const path = newPath('deep.db');
  const db = await open(path);
  await (await db.table('deep', { v: type }, { key: 'v' })).insert({ v });
  await db.close();
  const reopened = await open(path);
  t.teardown(() => reopened.close());
  t.deepEqual(await (await reopened.table('deep')).where((r) => r.v.eq(v)).toArray(), [{ v }]);
});

test('JSON has up to 1,000 levels', async (t) => {
  const db = await openDb(t);
  const deepest = wrapped(1000, (a) => ({ a }), 1);
  const same = fromValues(db, [deepest], json()).where((r) => r.v.eq(deepest));
  t.is(JSON.stringify(await valuesOf(same.orderBy('v'))), JSON.stringify([deepest]));

  const cycle = {};
  cycle.self = [cycle];
  for (const value of [[deepest], cycle]) {
    const error = await t.throwsAsync(fromValues(db, [value], json()).toArray(), { code: 'LIMIT' });
    t.like(error, { row: 1, column: 'v' });
    t.throws(() => lit(value), { code: 'LIMIT' });
    t.throws(() => serialize(json(), value), { code: 'LIMIT' });
  }
  await t.throwsAsync(readCell(t, json(), '['.repeat(100_000)), { code: 'LIMIT' });
  const cyclicMap = new Map();
  t.throws(() => lit(cyclicMap.set(1, cyclicMap)), { code: 'LIMIT' });
});

test.serial('a large value fits the budget, and one too large is refused', async (t) => {
  const db = await openDb(t);
  const large = times(250_000, (i) => i / 8);
  const table = await db.table('t', { v: list(float()) });
  await table.insertMany(fromValues(db, [large, [1]], list(float())).orderBy('v'));
  t.is(String(await valuesOf(table)), String([large, [1]]));
  const huge = times(5 * 1024, () => 'x'.repeat(MiB / 1024));
  await t.throwsAsync(fromValues(db, [huge], list(string())).toArray(), { code: 'LIMIT' });
  assertWithinBudget(t, db);
});

test('a key or an index cannot hold a map, JSON or -0', async (t) => {
  const db = await openDb(t);
  const schema = { point: tuple(float(), float()), doc: list(json()), m: map(int(), int()) };
  const refused = { instanceOf: TypeError, message: /cannot be in a key or an index/ };
  await t.throwsAsync(db.table('t', schema, { key: 'm' }), refused);
  await t.throwsAsync(db.table('t', schema, { indexes: { i: { on: 'doc' } } }), refused);
  await t.throwsAsync(db.largeList('l', { owner: json(), element: int() }), refused);

  const table = await db.table('t', { point: schema.point }, { key: 'point' });
  t.deepEqual(await table.insert({ point: [0, 1] }), [0, 1]);
  await t.throwsAsync(table.insert({ point: [-0, 1] }), { code: 'BAD_INPUT', message: /-0/ });
  await t.throwsAsync(table.insert({ point: [0, 1] }), { message: /point = \[0,1\]/ });
  t.deepEqual(table.get([-0, 1]), { point: [0, 1] });
  t.is(await table.where((r) => r.point.eq([-0, 1])).count(), 1);
  t.true(await table.update([-0, 1], { point: [0, 1] }));
  t.throws(() => table.get([0, 'a']), { instanceOf: TypeError, message: /at \[1\]/ });
  t.true(await table.delete([-0, 1]));
});

test('updateWhere reads literals as the types of their columns', async (t) => {
  const db = await openDb(t);
  const table = await db.table('t', { line: Line, doc: json(), counts: list(types.int32()) });
  await table.insert({ line: { sku: 'a', price: '1' }, doc: 1, counts: [1] });
  const line = { sku: 'b', price: '2.00', tags: [] };
  await table.updateWhere(
    (r) => r.doc.eq(1),
    (r) => ({ line, doc: 'text', counts: when(r.counts.includes(1), [2], r.counts) }),
  );
  t.deepEqual(await table.toArray(), [{ line, doc: 'text', counts: [2] }]);
});

test('update takes a row whose key is spelled in another way', async (t) => {
  const db = await openDb(t);
  const schema = { price: types.decimal(5, 2), at: types.timestamp('us'), n: int() };
  const table = await db.table('t', schema, { key: ['price', 'at'] });
  const key = await table.insert({ price: '1.5', at: '2031-01-01T01:00:00+01:00', n: 1 });
  t.true(await table.update(key, { ...table.get(key), n: 2 }));
  t.is(table.get(key).n, 2);
  await t.throwsAsync(table.update(key, { price: '1.51' }), { message: /cannot be changed/ });
});

test('comparator goes by value, not by spelling', (t) => {
  const order = (type, a, b) => comparator(type)(a, b);
  t.is(order(types.decimal(38, 2), '1.5', '1.50'), 0);
  t.is(order(types.decimal(38, 0), `${10n ** 30n + 1n}`, '1e30'), 1);
  t.is(order(types.timestamp('ns'), '2031-01-01T01:00:00+02:00', '2031-01-01T00:00:00Z'), -1);
  t.is(order(types.date(), '+010000-01-01', '9999-12-31'), 1);
  t.throws(() => comparator({ a: int() }), { instanceOf: TypeError });
});

test('the bytes of a value are permanent', (t) => {
  const type = struct({
    ints: list(int().nullable()),
    text: string(),
    zeros: tuple(float(), float()),
    m: map(types.boolean(), json()),
  });
  const value = {
    ints: [0, 300, -2, null],
    text: 'a\0',
    zeros: [-0, 0],
    m: new Map([[true, [1]]]),
  };
  const hex = [
    '02',
    '02 80 82012c 7efe ff 00',
    '01 61 0101 00',
    '02 037fffffffffffffff 038000000000000000 00',
    '02 8101 01 5b315d 00 00',
    '00',
  ];
  const bytes = new Uint8Array(Buffer.from(hex.join('').replaceAll(' ', ''), 'hex'));
  t.deepEqual(serialize(type, value), bytes);
  t.deepEqual(deserialize(type, bytes), value);
});

test('serialize and deserialize check their arguments', (t) => {
  const long = 'é'.repeat(10_000);
  t.is(deserialize(string(), serialize(string(), long)), long);
  t.throws(() => serialize(list(int()), [1, 'a']), { code: 'BAD_INPUT', message: /at \[1\]/ });
  t.throws(() => serialize(types.date(), '2031-02-30'), { code: 'BAD_INPUT' });
  t.throws(() => serialize(int, 1), { instanceOf: TypeError });
  t.throws(() => deserialize(int(), [128]), { instanceOf: TypeError });
  t.throws(() => deserialize(types.int32(), serialize(int(), 2 ** 31)), { code: 'BAD_INPUT' });
  t.throws(() => deserialize(json(), serialize(string(), '{')), { code: 'BAD_INPUT' });
  t.throws(() => deserialize(list(int()), new Uint8Array(100_000).fill(2)), { code: 'BAD_INPUT' });
});
