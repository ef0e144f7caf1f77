// Arrow IPC beside apache-arrow, and the files that Arrow's own implementations test with.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import test from 'ava';
import { types } from 'spillway';
import { FORMATS } from './support/columnar.js';
import { times } from './support/data.js';
import { assertSpilled, assertWithinBudget, openDb, valuesOf } from './support/database.js';
import { decimalText } from './support/oracle.js';
import { SCALARS } from './support/scalars.js';

const { Type, TimeUnit, DateUnit } = arrow;

function exactTime(units, digits) {
  const perMs = 10n ** BigInt(digits);
  const rest = ((units % perMs) + perMs) % perMs;
  const time = new Date(Number((units - rest) / perMs)).toISOString();
  return time.replace('Z', `${String(rest).padStart(digits, '0')}Z`);
}

/** The values that we should give for an apache-arrow vector. */
function expectedValues(vector) {
  if (vector.data.length > 1)
    return vector.data.flatMap((data) => expectedValues(arrow.makeVector(data)));
  const { type, data } = vector;
  const parts = () => type.children.map((_, at) => expectedValues(vector.getChildAt(at)));
  const each = (valueAt) =>
    times(vector.length, (row) => (vector.isValid(row) ? valueAt(row) : null));
  const slices = (all) => (row) =>
    all.slice(data[0].valueOffsets[row], data[0].valueOffsets[row + 1]);
  switch (type.typeId) {
    case Type.Null:
      return each(() => null);
    case Type.Int:
      return each((row) =>
        type.bitWidth === 64 && !type.isSigned ? String(vector.get(row)) : vector.get(row),
      );
    case Type.Decimal:
      return each((row) => decimalText(BigInt(String(vector.get(row))), type.scale));
    case Type.Date:
      return each((row) => new Date(vector.get(row)).toISOString().slice(0, 10));
    case Type.Timestamp:
      return each((row) => {
        const units = data[0].values[row];
        if (type.unit > TimeUnit.MILLISECOND) return exactTime(units, 3 * (type.unit - 1));
        return new Date(Number(units) * (type.unit === TimeUnit.SECOND ? 1000 : 1));
      });
    case Type.Dictionary: {
      const values = expectedValues(data[0].dictionary);
      return each((row) => values[data[0].values[row]]);
    }
    case Type.Struct: {
      const columns = parts();
      return each((row) =>
        Object.fromEntries(type.children.map(({ name }, at) => [name, columns[at][row]])),
      );
    }
    case Type.List:
      return each(slices(parts()[0]));
    case Type.FixedSizeList:
      return each((row) => parts()[0].slice(row * type.listSize, (row + 1) * type.listSize));
    case Type.Map:
      return each((row) => new Map(slices(parts()[0])(row).map(Object.values)));
    default:
      return each((row) => {
        const value = vector.get(row);
        return value instanceof Uint8Array ? Uint8Array.from(value) : value;
      });
  }
}

async function assertReadsAs(t, query, table, message) {
  t.deepEqual(await query.columns(), table.schema.names);
  t.is(await query.count(), table.numRows);
  for (const { name, type } of table.schema.fields) {
    const values = valuesOf(query.select(name), name);
    if (type.typeId === Type.Time) {
      t.like(await t.throwsAsync(values, { message: /no counterpart/ }), { column: name });
    } else {
      const expected = table.numRows > 0 ? expectedValues(table.getChild(name)) : [];
      t.deepEqual(await values, expected, `${name} of ${message}`);
    }
  }
}

const NESTED = {
  list: [types.list(types.int32().nullable()), [[1, null], []]],
  struct: [
    types.struct({ a: types.string(), b: types.list(types.bigint()) }),
    [{ a: 'é', b: [1n] }],
  ],
  map: [
    types.map(types.string(), types.float()),
    [
      new Map([
        ['b', 1],
        ['a', NaN],
      ]),
    ],
  ],
};

/** Each has a type, some values, and those values to a reader that lacks the type. */
const LACKED = {
  int: [types.int(), [1], [1n]],
  json: [types.json(), [{ a: [1] }], ['{"a":[1]}']],
  tuple: [types.tuple(types.int32(), types.string()), [[1, 'a']], [{ 0: 1, 1: 'a' }]],
};

for (const [name, format] of [
  ['an Arrow file', 'file'],
  ['an Arrow stream', 'stream'],
]) {
  test(`apache-arrow reads every type from ${name}, and what it writes is read back`, async (t) => {
    const db = await openDb(t);
    const scalars = Object.entries(SCALARS).map(([kind, { type, ascending }]) => [
      kind,
      [type, ascending],
    ]);
    const cases = { ...Object.fromEntries(scalars), ...NESTED, ...LACKED };
    for (const [kind, [type, values, seen = values]] of Object.entries(cases)) {
      const rows = [...values, null].map((v) => ({ v }));
      const path = await FORMATS[name].write(db.from(rows, { v: type.nullable() }));
      const table = arrow.tableFromIPC(readFileSync(path));
      t.deepEqual(expectedValues(table.getChild('v')), [...seen, null], kind);
      t.deepEqual(await db.arrow(arrow.tableToIPC(table, format)).toArray(), rows, kind);
    }
  });
}

test('dictionaries that grow, large offsets and half floats are read', async (t) => {
  const db = await openDb(t);
  const vectorOf = (values, type) => {
    const build = arrow.builderThroughIterable({ type, nullValues: [null], highWaterMark: 2 });
    return [...build(values)].reduce((all, next) => all.concat(next));
  };
  const table = new arrow.Table({
    city: vectorOf(
      ['a', 'b', null, 'c', 'a', 'd'],
      new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()),
    ),
    note: vectorOf(['', 'é', null, 'x', 'y', 'z'], new arrow.LargeUtf8()),
    half: vectorOf([0.5, -2, null, Infinity, 0, 1], new arrow.Float16()),
    day: vectorOf(
      times(6, (day) => new Date(day * 86_400_000)),
      new arrow.Date_(DateUnit.MILLISECOND),
    ),
  });
  await assertReadsAs(t, db.arrow(arrow.tableToIPC(table, 'stream')), table, 'a stream');
});

const largeTable = () => {
  const notes = times(100_000, (id) => String(id).padEnd(200, '.'));
  const ids = Int32Array.from(notes.keys());
  const vectors = {
    id: arrow.makeVector(ids),
    note: arrow.vectorFromArray(notes, new arrow.Utf8()),
  };
  return { notes, table: new arrow.Table(vectors) };
};

test('a record batch larger than the budget is read', async (t) => {
  const [db, { notes, table }] = [await openDb(t), largeTable()];
  t.is(table.batches.length, 1);
  assert.deepEqual(await valuesOf(db.arrow(arrow.tableToIPC(table, 'file')), 'note'), notes);
  assertWithinBudget(t, db);
});

/** A zstd frame that packs only runs of one byte, since Node 20 has no zstd. */
function packRuns(bytes) {
  const [RAW, RUN, LAST] = [0, 2, 1];
  const header = (kind, length) =>
    String.fromCharCode(...[0, 8, 16].map((shift) => ((length * 8 + kind) >> shift) & 255));
  const block = (text, run) =>
    run ? header(RUN, text.length) + '.' : header(RAW, text.length) + text;
  const blocks = Buffer.from(bytes)
    .toString('latin1')
    .replace(/(\.{1,999})|[^.]{1,999}/g, block);
  return Buffer.from(`\x28\xb5\x2f\xfd\x00\x00${blocks}${header(LAST, 0)}`, 'latin1');
}

test('so is one that is compressed', async (t) => {
  const [db, { notes, table }] = [await openDb(t), largeTable()];
  const frames = [];
  const encode = (plain) => {
    frames.push({ frame: packRuns(plain), length: plain.length });
    return frames.at(-1).frame;
  };
  arrow.compressionRegistry.set(arrow.CompressionType.ZSTD, { encode });
  const bytes = Buffer.from(arrow.tableToIPC(table, 'stream', arrow.CompressionType.ZSTD));
  // apache-arrow 21 puts the packed length before a buffer, where the format has the unpacked one.
  for (const { frame, length } of frames.filter((each) => bytes.includes(each.frame))) {
    bytes.writeBigInt64LE(BigInt(length), bytes.indexOf(frame) - 8);
  }
  t.true(bytes.length < 3e6);
  assert.deepEqual(
    await db.arrow(bytes).toArray(),
    notes.map((note, id) => ({ id, note })),
  );
  assertSpilled(t, db);
});

const corpus = process.env.SPILLWAY_CORPUS;

(corpus ? test : test.skip)('every Arrow file of the corpus reads as its JSON twin', async (t) => {
  const db = await openDb(t);
  const folder = join(corpus, 'arrow');
  const names = readdirSync(folder).filter((name) => !name.endsWith('.json.gz'));
  t.not(names.length, 0);
  for (const name of names) {
    const twin = gunzipSync(readFileSync(join(folder, name.replace(/\..*/, '.json.gz'))));
    const table = new arrow.Table(arrow.RecordBatchReader.from(JSON.parse(twin)));
    await assertReadsAs(t, db.arrow(join(folder, name)), table, name);
  }
});
