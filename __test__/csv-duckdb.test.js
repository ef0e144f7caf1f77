// DuckDB reads what is written as the same values, and the other way round.

import test from 'ava';
import { types } from 'spillway';
import { openDuck } from './support/columnar.js';
import { fromValues, openDb, valuesOf } from './support/database.js';
import { newPath } from './support/files.js';
import { SCALARS } from './support/scalars.js';

const SQL_TYPES = {
  boolean: 'BOOLEAN',
  int32: 'INTEGER',
  int: 'BIGINT',
  bigint: 'BIGINT',
  float32: 'FLOAT',
  float: 'DOUBLE',
  decimal: 'DECIMAL(9, 2)',
  wideDecimal: 'DECIMAL(38, 10)',
  string: 'VARCHAR',
  bytes: 'BLOB',
  date: 'DATE',
  timestamp: 'TIMESTAMPTZ',
  microseconds: 'TIMESTAMP',
  nanoseconds: 'TIMESTAMP_NS',
};

/** Parquet carries the values to DuckDB by another road, to compare with and to write from. */
const agrees = test.macro(async (t, type, sqlType, values, isNested) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const [ours, theirs, parquet] = [newPath(), newPath(), newPath('rows.parquet')];
  const rows = fromValues(db, [...values, null], type.nullable()).derive((r) => ({ w: r.v }));
  await Promise.all([rows.writeCsv(ours), rows.writeParquet(parquet)]);

  const expected = `SELECT v::${sqlType} AS v, w::${sqlType} AS w FROM '${parquet}'`;
  const cell = isNested ? `nullif(v, '')::JSON::${sqlType.replace('BLOB', 'VARCHAR')}` : 'v';
  const quotedNulls = !['VARCHAR', 'BLOB'].includes(sqlType);
  const read = `read_csv('${ours}', all_varchar = true, allow_quoted_nulls = ${quotedNulls})`;
  await duck.assertSame(
    `SELECT ${cell}::${sqlType} AS v FROM ${read}`,
    `SELECT v FROM (${expected})`,
  );

  await duck.select(`COPY (${expected}) TO '${theirs}'`);
  t.deepEqual(await valuesOf(db.csv(theirs, { schema: { v: type.nullable() } })), [
    ...values,
    null,
  ]);
});

const isUsualTime = (value) => !(value instanceof Date) || Math.abs(value) < 1e14;

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  const [sqlType, values] = [SQL_TYPES[kind], ascending.filter(isUsualTime)];
  test(kind, agrees, type, sqlType, values);
  test(
    `a list of ${kind}`,
    agrees,
    types.list(type.nullable()),
    `${sqlType}[]`,
    [[...values, null], []],
    true,
  );
}

const TEXTS = ['NULL', "it's", 'a\\b', '[x]', 'k=v', 'a: b', '"q"', '(1)', '{'];
const text = types.string();

test('json', agrees, types.json(), 'JSON', [{ a: [1, null] }, 'x', -5], true);
test(
  'texts that look like syntax',
  agrees,
  types.list(text),
  'VARCHAR[]',
  TEXTS.map((one) => [one]),
  true,
);
test(
  'a struct',
  agrees,
  types.struct({ "it's": text, items: types.list(types.struct({ n: types.int32().nullable() })) }),
  `STRUCT("it's" VARCHAR, items STRUCT(n INTEGER)[])`,
  TEXTS.map((one) => ({ "it's": one, items: [{ n: 1 }, { n: null }] })),
  true,
);
test(
  'a map',
  agrees,
  types.map(text, types.float()),
  'MAP(VARCHAR, DOUBLE)',
  [new Map(TEXTS.map((key, at) => [key, at / 2])), new Map()],
  true,
);
