// What Parquet and Arrow have in common: types, schemas, lists of paths, streams and damage.

import assert from 'node:assert/strict';
import { createReadStream, readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { FORMATS } from './support/columnar.js';
import { assertProperty } from './support/compare.js';
import { MiB, times } from './support/data.js';
import {
  assertRecovered,
  assertWithinBudget,
  fromValues,
  openDb,
  valuesOf,
} from './support/database.js';
import { newFile } from './support/files.js';
import { arbitraryShape, exactText, nullableShape, withValues } from './support/nested-values.js';
import { arbitraryTable } from './support/scalars.js';

const described = (schema) => Object.entries(schema).map(([name, type]) => `${name}: ${type}`);

const nestedTable = withValues(fc.oneof(arbitraryShape(), arbitraryShape().map(nullableShape))).map(
  ({ shape, values }) => ({ schema: { v: shape.type }, rows: values.map((v) => ({ v })) }),
);

const Order = {
  id: types.int(),
  city: types.string().nullable(),
  lines: types.list(types.struct({ sku: types.string(), price: types.decimal(9, 2).nullable() })),
  marks: types.map(types.string(), types.boolean()),
};
const order = (id) => ({
  id,
  city: id % 5 === 0 ? null : `the city of ${id % 7}`,
  lines: times(id % 3, (at) => ({ sku: `é${id}`, price: at === 1 ? null : `${id}.50` })),
  marks: new Map([['even', id % 2 === 0]]),
});

const point = (x) => types.struct({ x, y: types.string() });

/** Each has a stored type and value, and a wanted type and value. */
const CONVERSIONS = [
  [types.bigint(), 5n, types.int32(), 5],
  [types.int32(), -5, types.decimal(4, 2), '-5.00'],
  [types.int(), 2 ** 24, types.float32(), 2 ** 24],
  [types.float(), -3, types.bigint(), -3n],
  [types.decimal(9, 3), '1.500', types.decimal(2, 1), '1.5'],
  [types.date(), '1969-12-31', types.timestamp(), new Date(-86_400_000)],
  [types.timestamp('us'), '1969-12-31T23:59:59.999000Z', types.timestamp(), new Date(-1)],
  [types.bytes(), Uint8Array.of(0xc3, 0xa9), types.string(), 'é'],
  [types.string(), '{ "a": [1] }', types.json(), { a: [1] }],
  [types.int().nullable(), 1, types.int(), 1],
  [
    point(types.bigint()),
    { x: 1n, y: 'a' },
    types.struct({ y: types.string(), x: types.int() }),
    { y: 'a', x: 1 },
  ],
];

/** Each has a stored type, a value that fits the wanted type and one that does not, and the error. */
const MISFITS = [
  [types.bigint(), [1n, 2n ** 53n], types.int(), ': 9007199254740992 does not fit int'],
  [types.bigint(), [1n, 2n ** 63n - 1n], types.float(), ': 9223372036854775807 does not fit float'],
  [types.float(), [1, 2.5], types.int(), ': 2.5 does not fit int'],
  [types.float(), [0.5, 0.1], types.float32(), ': 0.1 does not fit float32'],
  [types.decimal(9, 2), ['1.50', '1.55'], types.decimal(9, 1), ': 1.55 does not fit decimal(9, 1)'],
  [
    types.timestamp(),
    [new Date(0), new Date(1)],
    types.date(),
    ': 1970-01-01T00:00:00.001Z does not fit date',
  ],
  [
    types.bytes(),
    [Uint8Array.of(97), Uint8Array.of(0xc3)],
    types.string(),
    ': the text is not valid UTF-8',
  ],
  [
    types.int().nullable(),
    [1, null],
    types.int(),
    ': null does not fit int, which is not nullable',
  ],
  [
    types.list(point(types.int())),
    [[], [1, 2 ** 31].map((x) => ({ x, y: '' }))],
    types.list(point(types.int32())),
    ', at [1].x: 2147483648 does not fit int32',
  ],
];

for (const [name, { read, write }] of Object.entries(FORMATS)) {
  test(`every type and value survives ${name}`, async (t) => {
    const db = await openDb(t);
    const check = async ({ schema, rows }) => {
      const query = read(db, await write(db.from(rows, schema)));
      assert.deepEqual(described(await query.schema()), described(schema));
      assert.deepEqual((await query.toArray()).map(exactText), rows.map(exactText));
    };
    await assertProperty(t, fc.oneof(arbitraryTable, nestedTable), check, 200);
  });

  test(`the deepest type survives ${name}`, async (t) => {
    const db = await openDb(t);
    let [type, value] = [types.int(), 1];
    for (let level = 1; level < 64; level++) {
      [type, value] = [types.map(types.int(), type), new Map([[level, value]])];
    }
    t.deepEqual(await valuesOf(read(db, await write(fromValues(db, [value], type)))), [value]);
  });

  test(`many rows of ${name} keep their order, on several threads`, async (t) => {
    const db = await openDb(t, { threads: 4 });
    const rows = times(40_000, order);
    const query = read(db, await write(db.from(rows, Order)));
    assert.deepEqual(await query.toArray(), rows);
    t.is(await query.count(), rows.length);
    t.deepEqual(await query.select('city', 'id').offset(39_999).toArray(), [
      { city: 'the city of 1', id: 39_999 },
    ]);
    assertWithinBudget(t, db);
  });

  test(`large values among small ones pass through ${name}, or name the budget`, async (t) => {
    const [db, larger] = [await openDb(t), await openDb(t, { memory: '64MiB' })];
    const text = (id) => (id >= 5000 && id < 5020 ? String(id).repeat(0.75 * MiB) : `${id}`);
    const texts = times(10_000, text);
    const query = read(db, await write(fromValues(db, texts, types.string())));
    assert.deepEqual(await valuesOf(query), texts);
    const tooLarge = await write(fromValues(larger, ['x'.repeat(5 * MiB)], types.string()));
    const message = /needs a memory budget of at least 21 MiB/;
    await t.throwsAsync(read(db, tooLarge).toArray(), { code: 'LIMIT', message });
    await assertRecovered(t, db);
  });

  test(`a schema for ${name} converts only what keeps its value`, async (t) => {
    const db = await openDb(t);
    const readAs = async (stored, values, v) =>
      read(db, await write(fromValues(db, values, stored)), { schema: { v } });
    const valuesAs = async (...conversion) => valuesOf(await readAs(...conversion));
    for (const [stored, value, wanted, expected] of CONVERSIONS) {
      t.deepEqual(await valuesAs(stored, [value], wanted), [expected]);
    }
    for (const [stored, values, wanted, cause] of MISFITS) {
      const query = await readAs(stored, values, wanted);
      const { message } = await t.throwsAsync(query.toArray(), { code: 'BAD_INPUT' });
      t.true(message.endsWith(`row 2, column "v"${cause}`), message);
      t.is((await query.limit(1).toArray()).length, 1);
    }
    const message = /column "v": the file has string, which cannot be read as int/;
    await t.throwsAsync(valuesAs(types.string(), ['1'], types.int()), {
      code: 'SCHEMA_MISMATCH',
      message,
    });
  });

  test(`a list of paths to ${name} binds by name`, async (t) => {
    const db = await openDb(t);
    const [a, b, c] = [types.int(), types.string(), types.boolean()];
    const paths = [
      await write(db.from([{ a: 1, b: 'x' }], { a, b })),
      await write(db.from([{ b: null, a: 2n }], { b: b.nullable(), a: types.bigint() })),
      await write(db.from([{ c: true, a: 3 }], { c, a })),
    ];
    t.deepEqual(await read(db, paths.slice(0, 2)).toArray(), [
      { a: 1, b: 'x' },
      { a: 2, b: null },
    ]);
    t.deepEqual(await valuesOf(read(db, paths, { schema: { a } }), 'a'), [1, 2, 3]);
    const mismatch = { code: 'SCHEMA_MISMATCH', file: paths[2] };
    t.like(await t.throwsAsync(read(db, paths).toArray()), { ...mismatch, column: 'c' });
    const withB = read(db, paths, { schema: { b: b.nullable() } });
    t.like(await t.throwsAsync(withB.toArray()), { ...mismatch, column: 'b' });
  });

  test(`${name} is read from bytes, streams and gzip`, async (t) => {
    const db = await openDb(t);
    const rows = times(3000, order);
    const path = await write(db.from(rows, Order));
    const bytes = readFileSync(path);
    for (const input of [bytes, createReadStream(path), newFile(gzipSync(bytes), 'rows.gz')]) {
      t.deepEqual(await read(db, input).toArray(), rows);
    }
  });

  test(`${name} that is cut short or changed is bad input, and never a shorter result`, async (t) => {
    const db = await openDb(t);
    const bytes = readFileSync(await write(db.from(times(30, order), Order)));
    const outcomeOf = (input) =>
      read(db, input)
        .toArray()
        .then(
          (rows) => rows.length,
          (error) => error,
        );
    for (
      let length = bytes.length - 1;
      length >= 0;
      length -= length > bytes.length - 20 ? 1 : 37
    ) {
      t.like(await outcomeOf(bytes.subarray(0, length)), { code: 'BAD_INPUT', file: '(bytes)' });
    }
    const change = fc.tuple(fc.noBias(fc.nat(bytes.length - 1)), fc.nat(255));
    const check = async ([at, byte]) => {
      const outcome = await outcomeOf(bytes.with(at, byte));
      // Neither format has a checksum of its own over values or names, so those can change unseen.
      assert.ok(outcome === 30 || ['BAD_INPUT', 'LIMIT'].includes(outcome.code), String(outcome));
    };
    await assertProperty(t, change, check, 500);
    await assertRecovered(t, db);
  });
}

test('both formats are written to streams, and a file of the other format is named', async (t) => {
  const db = await openDb(t);
  const rows = times(3000, order);
  const written = async (method) => {
    const stream = new PassThrough();
    const [bytes, result] = await Promise.all([
      buffer(stream),
      db.from(rows, Order)[method](stream),
    ]);
    t.deepEqual(result, { rows: rows.length, rejected: 0 });
    return bytes;
  };
  const [parquet, arrow] = [await written('writeParquet'), await written('writeArrow')];
  t.deepEqual(await db.parquet(parquet).toArray(), await db.arrow(arrow).toArray());
  const code = 'BAD_INPUT';
  await t.throwsAsync(db.parquet(arrow).count(), { code, message: /is Arrow, not Parquet/ });
  await t.throwsAsync(db.arrow(parquet).count(), { code, message: /is Parquet, not Arrow/ });
  await t.throwsAsync(db.parquet(Buffer.from('a,b\n1,2\n')).count(), {
    code,
    message: /not Parquet/,
  });
});
