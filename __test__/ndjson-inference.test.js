// With no schema, the types hold for the whole input and keep every value.

import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { LATE, Random, times } from './support/data.js';
import { openDb, valuesOf } from './support/database.js';
import { newFile } from './support/files.js';
import { jsonShape } from './support/nested-values.js';

const { boolean, int, bigint, float, decimal, string, date, timestamp, json, list, struct } = types;

const rowsOf = (values) => values.map((value) => `{"v":${value}}\n`).join('');

for (const [texts, type, values] of [
  [['true', 'null'], boolean().nullable(), [true, null]],
  [['3', '3.6'], float(), [3, 3.6]],
  [['3', '-0'], float(), [3, -0]],
  [['3', '"007"'], json(), [3, '007']],
  [['"3"', '"007"'], string(), ['3', '007']],
  [['1', '9007199254740993'], bigint(), [1n, 9007199254740993n]],
  [
    ['18446744073709551617', '18446744073709551618'],
    decimal(38, 0),
    ['18446744073709551617', '18446744073709551618'],
  ],
  [['0.5', '9007199254740993'], string(), ['0.5', '9007199254740993']],
  [['0.5', '123456789012345680000'], float(), [0.5, 123456789012345680000]],
  [['1', '1e999'], string(), ['1', '1e999']],
  [['NaN', '"-Infinity"'], float(), [NaN, -Infinity]],
  [['"2031-03-30"', 'null'], date().nullable(), ['2031-03-30', null]],
  [['"2031-03-30"', '"soon"'], string(), ['2031-03-30', 'soon']],
  [
    ['"2031-03-30T10:00Z"', '"2031-03-30T10:00:00.000001Z"'],
    timestamp('us'),
    ['2031-03-30T10:00:00.000000Z', '2031-03-30T10:00:00.000001Z'],
  ],
  [['[]', '[1,null,2.5]'], list(float().nullable()), [[], [1, null, 2.5]]],
  [['[1]', '["a"]'], list(json()), [[1], ['a']]],
  [['[1]', '{"a":1}'], json(), [[1], { a: 1 }]],
  [['{}', '{}'], json(), [{}, {}]],
  [['{"a":1}', '{"a":1,"a":2}'], json(), [{ a: 1 }, { a: 2 }]],
  [
    ['{"a":1}', '{"b":[true],"a":2}'],
    struct({ a: int(), b: list(boolean()).nullable() }),
    [
      { a: 1, b: null },
      { a: 2, b: [true] },
    ],
  ],
]) {
  test(`${texts.join(' and then ')} is ${type}`, async (t) => {
    const db = await openDb(t);
    for (const repeats of [1, 20_000]) {
      const query = db.ndjson(newFile(rowsOf([...times(repeats, () => texts[0]), texts[1]])));
      t.is(String((await query.schema()).v), String(type));
      t.deepEqual(await valuesOf(query.offset(repeats - 1)), values);
    }
  });
}

test('a key first seen late, and one that is null until late, keep their values', async (t) => {
  const db = await openDb(t);
  const file = newFile(`${'{"a":null}\n'.repeat(LATE)}{"b":"x","a":1}\n`);
  t.deepEqual(await db.ndjson(file).columns(), ['a', 'b']);
  t.deepEqual(
    await db
      .ndjson(file)
      .offset(LATE - 1)
      .toArray(),
    [
      { a: null, b: null },
      { a: 1, b: 'x' },
    ],
  );
});

test('the columns of a list of files are those of them all', async (t) => {
  const db = await openDb(t);
  t.deepEqual(await db.ndjson([newFile('{"a":1}'), newFile('{"b":true,"a":0.5}')]).toArray(), [
    { a: 1, b: null },
    { a: 0.5, b: true },
  ]);
});

test('objects that are keyed by data, or very deep, are JSON', async (t) => {
  const db = await openDb(t);
  const keyed = times(1000, (i) => ({ [`user${i}`]: i }));
  const deep = JSON.parse(`${'['.repeat(200)}1${']'.repeat(200)}`);
  for (const values of [keyed, [deep]]) {
    const query = db.ndjson(newFile(rowsOf(values.map((value) => JSON.stringify(value)))));
    t.deepEqual(await valuesOf(query), values);
  }
});

test('a skipped row has no say in the types', async (t) => {
  const db = await openDb(t);
  const query = db.ndjson(newFile('{"v":1}\n{"v":"x","w":1,\n'), { onBadRow: 'skip' });
  t.deepEqual(Object.values(await query.schema()).map(String), [String(int())]);
});

test('a table lends its types', async (t) => {
  const db = await openDb(t);
  const table = await db.table('t', { day: string(), price: decimal(9, 2) });
  await table.insertMany(db.ndjson(newFile('{"day":"2031-03-30","price":1.5}')));
  t.deepEqual(await table.toArray(), [{ day: '2031-03-30', price: '1.50' }]);
});

/** Equal for values that differ only in null members, and in how their numbers are typed. */
function essence(value) {
  if (Array.isArray(value)) return value.map(essence);
  if (typeof value === 'bigint' || /^-?\d[\d.e+-]*$/.test(typeof value === 'string' && value)) {
    return Number(value);
  }
  if (typeof value !== 'object' || value === null) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return new Map(members.map(([name, member]) => [name, essence(member)]));
}

test('any JSON values survive', async (t) => {
  const db = await openDb(t);
  await assertProperty(
    t,
    fc.array(fc.option(jsonShape.arbitrary), { maxLength: 4 }),
    async (values) => {
      const texts = values.map((value) => JSON.stringify(value));
      const found = await valuesOf(db.ndjson(Buffer.from(rowsOf(texts))));
      assert.deepEqual(essence(found), essence(texts.map((text) => JSON.parse(text))));
    },
    Number(process.env.SPILLWAY_FUZZ ?? 1) * 300,
  );
});

const SEEDS = [
  '{"a":12,"b":"text","c":-0.25}',
  '{"a": true, "b": null, "c": 1e-7}',
  `{"b":"${'long '.repeat(14)}","a":1234567890123456789012345678901.5}`,
  '{"c":[1,{"a":"\\"\\u00e9\\\\"},[]],"a":false}',
];
const PIECES = [...'{}[]",:\\ \t\x010-+.eE19aué', '"a":', 'null', 'true', '\\n', ''];

function mutated(random) {
  let line = random.pick(SEEDS);
  for (let edits = random.below(3); edits > 0; edits--) {
    const at = random.below(line.length + 1);
    line = line.slice(0, at) + random.pick(PIECES) + line.slice(at + random.below(3));
  }
  return line;
}

function parsedObject(line) {
  try {
    const value = JSON.parse(line);
    return typeof value === 'object' && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

test('damaged lines are accepted, and read, exactly as JSON.parse does', async (t) => {
  const db = await openDb(t);
  const schema = { a: json().nullable(), b: json().nullable(), c: json().nullable() };
  for (let seed = 0; seed < Number(process.env.SPILLWAY_FUZZ ?? 1); seed++) {
    const random = new Random(seed);
    const lines = [SEEDS[0], ...times(50_000, () => mutated(random))];
    const rows = await db
      .ndjson(Buffer.from(lines.join('\n')), { schema, onBadRow: 'skip' })
      .toArray();
    const expected = lines.map(parsedObject).filter(Boolean);
    t.is(rows.length, expected.length);
    for (const [at, { a = null, b = null, c = null }] of expected.entries()) {
      assert.deepEqual(rows[at], { a, b, c });
    }
  }
});
