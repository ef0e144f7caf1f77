// Values on their way from JavaScript into the engine and back.

import { deepStrictEqual } from 'node:assert';
import { inspect } from 'node:util';
import test from 'ava';
import { SpillwayError, count, types } from 'spillway';
import { assertProperty, assertRows } from './support/compare.js';
import { times } from './support/data.js';
import { assertRecovered, fromValues, openDb, valuesOf } from './support/database.js';
import { newPath } from './support/files.js';
import { SCALARS, arbitraryTable } from './support/scalars.js';

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`the edge values of ${kind} come back as they went in`, async (t) => {
    const values = [null, ...ascending, null];
    t.deepEqual(await valuesOf(fromValues(await openDb(t), values, type.nullable())), values);
  });
}

test('any table comes back as it went in', async (t) => {
  const db = await openDb(t);
  await assertProperty(t, arbitraryTable, async ({ schema, rows }) => {
    deepStrictEqual(await db.from(rows, schema).toArray(), rows);
  });
});

test('empty and falsy values stay apart from null', async (t) => {
  const db = await openDb(t);
  const schema = {
    bytes: types.bytes().nullable(),
    text: types.string().nullable(),
    number: types.float().nullable(),
    flag: types.boolean().nullable(),
  };
  const rows = [
    { bytes: new Uint8Array(), text: '', number: 0, flag: false },
    { bytes: null, text: null, number: null, flag: null },
  ];
  t.deepEqual(await db.from(rows, schema).toArray(), rows);
});

test('a nullable column may be left out of a row', async (t) => {
  const db = await openDb(t);
  const query = db.from([{}, { v: undefined }, { v: 1 }], { v: types.int().nullable() });
  t.deepEqual(await valuesOf(query), [null, null, 1]);
});

test('a Date before 1970 keeps its milliseconds', async (t) => {
  const dates = [new Date('1969-12-31T23:59:59.999Z'), new Date('1901-02-03T04:05:06.007Z')];
  t.deepEqual(await valuesOf(fromValues(await openDb(t), dates, types.timestamp())), dates);
});

test('float32 rounds to nearest', async (t) => {
  const values = [0.1, 16_777_217, -1 / 3];
  const query = fromValues(await openDb(t), values, types.float32());
  t.deepEqual(await valuesOf(query), values.map(Math.fround));
});

test('a decimal is filled out to its scale', async (t) => {
  const query = fromValues(await openDb(t), ['1.5', '-2', '0.10'], types.decimal(5, 2));
  t.deepEqual(await valuesOf(query), ['1.50', '-2.00', '0.10']);
});

test('ASCII, Latin-1 and astral text can share a column over many batches', async (t) => {
  const db = await openDb(t);
  const text = (i) => (i % 2500 === 0 ? '😀\u2028' : i % 1700 === 0 ? 'é' : '') + i;
  const rows = times(20_000, (i) => ({ v: text(i) }));
  assertRows(t, await db.from(rows, { v: types.string() }).toArray(), rows);
});

test('bytes that were returned are not overwritten by later batches', async (t) => {
  const db = await openDb(t);
  const rows = times(5000, (i) => ({ v: new Uint8Array(300).fill(i % 251) }));
  assertRows(t, await db.from(rows, { v: types.bytes() }).toArray(), rows);
});

test('a source may reuse one object and one buffer for every row', async (t) => {
  const db = await openDb(t);
  function* reusing() {
    const row = { n: 0, bytes: new Uint8Array(1) };
    for (; row.n < 3; row.bytes[0] = ++row.n) yield row;
  }
  t.deepEqual(
    await db.from(reusing, { n: types.int(), bytes: types.bytes() }).toArray(),
    times(3, (n) => ({ n, bytes: Uint8Array.of(n) })),
  );
});

for (const [kind, value] of [
  ['int32', 2 ** 32 + 7],
  ['int32', 2 ** 31],
  ['int32', 1.5],
  ['int32', NaN],
  ['int32', '1'],
  ['int32', null],
  ['int32', undefined],
  ['int', 2 ** 53],
  ['int', Infinity],
  ['bigint', 2n ** 63n],
  ['bigint', -(2n ** 63n) - 1n],
  ['float32', 1e39],
  ['float', 1n],
  ['boolean', 0],
  ['string', 'x\uD800'],
  ['string', 5],
  ['bytes', 'text'],
  ['decimal', '1.005'],
  ['decimal', '10000000.00'],
  ['decimal', 'one'],
  ['date', '2031-02-29'],
  ['date', '2031-13-01'],
  ['timestamp', new Date(NaN)],
  ['microseconds', '2031-05-06T08:00:00.123456789Z'],
  ['nanoseconds', '9999-01-01T00:00:00Z'],
]) {
  test(`${inspect(value)} into ${kind} is refused, naming the row and column`, async (t) => {
    const db = await openDb(t);
    const { type, ascending } = SCALARS[kind];
    // Past the first batch, so that the row is counted from the start of the source.
    const rows = times(20_000, (i) => ({ id: i, cell: i === 15_000 ? value : ascending[0] }));
    const error = await t.throwsAsync(db.from(rows, { id: types.int(), cell: type }).toArray(), {
      instanceOf: SpillwayError,
      message: /15,?001/,
    });
    t.like(error, { code: 'BAD_INPUT', row: 15_001, column: 'cell' });
    await assertRecovered(t, db);
  });
}

test('a row that is not an object is refused by number', async (t) => {
  const db = await openDb(t);
  const error = await t.throwsAsync(db.from([{ v: 1 }, null], { v: types.int() }).toArray());
  t.like(error, { code: 'BAD_INPUT', row: 2 });
});

for (const name of ['__proto__', 'constructor', `a"b'c`, '}); x(', '${x}`\\', 'then', '\u2028']) {
  test(`a column named ${inspect(name)} is an own property at every step`, async (t) => {
    const db = await openDb(t);
    const rows = [2, 1, 2].map((n) => ({ [name]: n }));
    const source = db.from(rows, { [name]: types.int() });
    const path = newPath();
    await source.writeCsv(path);
    const result = await db
      .csv(path)
      .where((r) => r[name].gt(1))
      .derive((r) => ({ [name]: r[name].mul(1) }))
      .join(source, { on: name })
      .groupBy(name)
      .aggregate(() => ({ n: count() }))
      .orderBy(name)
      .toArray();
    t.deepEqual(result.map(Object.entries), [
      [
        [name, 2],
        ['n', 4],
      ],
    ]);
    t.is(Object.getPrototypeOf(result[0]), Object.prototype);
  });
}
