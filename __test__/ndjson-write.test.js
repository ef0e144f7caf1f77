import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import test from 'ava';
import { types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { fromValues, openDb, valuesOf } from './support/database.js';
import { newPath } from './support/files.js';
import { arbitraryShape, exactText, nullableShape, withValues } from './support/nested-values.js';
import { arbitraryTable, SCALARS } from './support/scalars.js';

const { int, float, string, date, json, list, tuple, struct, map } = types;

test('each value is spelled as JSON would have it', async (t) => {
  const db = await openDb(t);
  const schema = {
    'a"b': string().nullable(),
    big: types.bigint(),
    price: types.decimal(9, 2),
    odd: float(),
    at: types.timestamp(),
    bytes: types.bytes(),
    counts: map(int(), list(float())),
  };
  const row = {
    'a"b': null,
    big: 2n ** 62n,
    price: '1.50',
    odd: NaN,
    at: new Date(1),
    bytes: Uint8Array.of(65, 255),
    counts: new Map([[7, [-0]]]),
  };
  const path = newPath();
  await db.from([row], schema).writeNdjson(path);
  t.is(
    readFileSync(path, 'utf8'),
    '{"a\\"b":null,"big":4611686018427387904,"price":1.50,"odd":"NaN",' +
      '"at":"1970-01-01T00:00:00.001Z","bytes":"A\\\\xFF","counts":{"7":[-0]}}\n',
  );
});

test('rows of any scalar types come back as they were', async (t) => {
  const db = await openDb(t);
  await assertProperty(t, arbitraryTable, async ({ schema, rows }) => {
    const path = newPath('rows.ndjson.zst');
    await db.from(rows, schema).writeNdjson(path);
    assert.deepEqual(await db.ndjson(path, { schema }).toArray(), rows);
  });
});

test('nested values come back as they were', async (t) => {
  const db = await openDb(t);
  const cases = withValues(arbitraryShape().map(nullableShape));
  await assertProperty(t, cases, async ({ shape, values }) => {
    const path = newPath();
    await fromValues(db, values, shape.type).writeNdjson(path);
    const found = await valuesOf(db.ndjson(path, { schema: { v: shape.type } }));
    assert.deepEqual(found.map(exactText), values.map(exactText));
  });
});

const scalar = (name, sql) => [SCALARS[name].type, sql, SCALARS[name].ascending];
const FOR_DUCKDB = [
  scalar('boolean', 'BOOLEAN'),
  scalar('int32', 'INTEGER'),
  scalar('int', 'BIGINT'),
  scalar('bigint', 'BIGINT'),
  scalar('float32', 'FLOAT'),
  scalar('float', 'DOUBLE'),
  scalar('decimal', 'DECIMAL(9, 2)'),
  scalar('wideDecimal', 'DECIMAL(38, 10)'),
  scalar('string', 'VARCHAR'),
  scalar('bytes', 'BLOB'),
  scalar('date', 'DATE'),
  [types.timestamp(), 'TIMESTAMP', [-1001, 0, 1935820800123].map((ms) => new Date(ms))],
  scalar('microseconds', 'TIMESTAMP'),
  scalar('nanoseconds', 'TIMESTAMP_NS'),
  [json(), 'JSON', [{ a: [1, null] }, 'text', 1.5]],
  [list(float().nullable()), 'DOUBLE[]', [[], [1.5, null, NaN, -Infinity]]],
  [tuple(int(), int()), 'BIGINT[2]', [[1, 2]]],
  [struct({ a: string(), b: date() }), 'STRUCT(a VARCHAR, b DATE)', [{ a: '', b: '2031-03-30' }]],
  [map(int(), string()), 'MAP(BIGINT, VARCHAR)', [new Map(), new Map([[-1, 'é']])]],
];

for (const [type, sql, someValues] of FOR_DUCKDB) {
  test(`DuckDB reads ${type} as ${sql}, and what it writes is read as equal`, async (t) => {
    const db = await openDb(t);
    const [values, ours, theirs] = [[...someValues, null], newPath(), newPath()];
    await fromValues(db, values, type.nullable()).writeNdjson(ours);
    const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
    t.teardown(() => instance.closeSync());
    const connection = await instance.connect();
    // DuckDB writes a BLOB with escapes, but undoes them only in a cast.
    const read = sql === 'BLOB' ? 'VARCHAR' : sql;
    const typed = `SELECT v::${sql} AS v FROM read_ndjson('${ours}', columns = {v: '${read}'})`;
    await connection.run(`COPY (${typed}) TO '${theirs}' (FORMAT json)`);
    t.deepEqual(await valuesOf(db.ndjson(theirs, { schema: { v: type.nullable() } })), values);
  });
}
