// Parquet beside DuckDB, and what a scan leaves unread.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { types } from 'spillway';
import { FORMATS, openDuck } from './support/columnar.js';
import { times } from './support/data.js';
import { assertReleased, assertSpilled, openDb, valuesOf } from './support/database.js';

const { write } = FORMATS.Parquet;
const from = (path) => `FROM read_parquet('${path}')`;

/** A value in SQL, with our type for it and our value. */
const VALUES = [
  ['true', 'boolean', true],
  ['(-128)::TINYINT', 'int32', -128],
  ['65535::USMALLINT', 'int32', 65_535],
  ['4294967295::UINTEGER', 'int', 2 ** 32 - 1],
  ['9007199254740993', 'bigint', 2n ** 53n + 1n],
  ['18446744073709551615::UBIGINT', 'decimal(20, 0)', '18446744073709551615'],
  ['0.1::FLOAT', 'float32', Math.fround(0.1)],
  ["'NaN'::DOUBLE", 'float', NaN],
  ['(-1.5)::DECIMAL(4, 2)', 'decimal(4, 2)', '-1.50'],
  ['(-1.5)::DECIMAL(18, 2)', 'decimal(18, 2)', '-1.50'],
  ['(-1.5)::DECIMAL(38, 2)', 'decimal(38, 2)', '-1.50'],
  ["'a long text, with é and 😀'", 'string', 'a long text, with é and 😀'],
  ["'\\x00\\xFF'::BLOB", 'bytes', Uint8Array.of(0, 255)],
  ["DATE '1969-12-31'", 'date', '1969-12-31'],
  ["TIMESTAMP_MS '1969-12-31 23:59:59.999'", 'timestamp', new Date(-1)],
  ["TIMESTAMPTZ '2031-03-30 12:00:00.000001+02'", "timestamp('us')", '2031-03-30T10:00:00.000001Z'],
  [
    "TIMESTAMP_NS '2031-03-30 10:00:00.123456789'",
    "timestamp('ns')",
    '2031-03-30T10:00:00.123456789Z',
  ],
  [`'{"a":[1,null]}'::JSON`, 'json', { a: [1, null] }],
  ['[[1, NULL], [], NULL]', 'list', [[1, null], [], null]],
  [`{ a: 'x', b: ['1'::JSON] }`, 'struct', { a: 'x', b: [1] }],
  [
    "MAP { 'b': 1, 'a': NULL }",
    'map',
    new Map([
      ['b', 1],
      ['a', null],
    ]),
  ],
];

test("DuckDB's types are read, and it reads them back equal", async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  await duck.select("SET TimeZone = 'UTC'");
  for (const [sql, type, value] of VALUES) {
    const path = await duck.write(`SELECT CASE WHEN range = 0 THEN ${sql} END AS v FROM range(2)`);
    const query = db.parquet(path);
    const { v } = await query.schema();
    t.true(String(v).replace('t.', '').startsWith(type), `${v} for ${sql}`);
    t.deepEqual(await valuesOf(query), [value, null], sql);
    await duck.assertSame(from(await write(query)), from(path), sql);
  }
});

test('DuckDB reads the types that it lacks as the nearest that it has', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const schema = {
    int: types.int(),
    tuple: types.tuple(types.int32(), types.string()),
    map: types.map(types.string().nullable(), types.int32()),
  };
  const path = await write(
    db.from([{ int: 1, tuple: [2, 'a'], map: new Map([[null, 3]]) }], schema),
  );
  t.deepEqual(await duck.select(from(path)), [['1', { 0: 2, 1: 'a' }, [{ key: null, value: 3 }]]]);
});

const ORDERS = (rows) =>
  `SELECT range AS id, nullif(range % 100, 7) / 4 AS amount, 'city ' || range % 50 AS city,
   md5(range::VARCHAR) AS note, range(range % 4) AS lines FROM range(${rows})`;

test('every codec, and both versions of the encodings, are read', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const codecs = ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw'];
  for (const [at, codec] of codecs.entries()) {
    const options = `COMPRESSION ${codec}, PARQUET_VERSION v${1 + (at % 2)}, ROW_GROUP_SIZE 4096`;
    const path = await duck.write(ORDERS(10_000), options);
    await duck.assertSame(from(await write(db.parquet(path))), from(path), codec);
  }
});

test('columns whose pages do not fit together go through disk', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const more = times(8, (at) => `note || ${at} AS note${at}, id::DECIMAL(30, 1) AS wide${at}`);
  const path = await duck.write(`SELECT *, ${more} FROM (${ORDERS(60_000)})`);
  await duck.assertSame(from(await write(db.parquet(path))), from(path));
  assertSpilled(t, db);
  assertReleased(t, db);
});

test('the metadata of many columns in many row groups is spilled, and written whole', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const path = await duck.write(
    `SELECT ${times(300, (at) => `range + ${at} AS c${at}`)} FROM range(7000)`,
    'ROW_GROUP_SIZE 2048',
  );
  const copy = await write(db.parquet(path));
  await duck.assertSame(from(copy), from(path));
  const [[groups]] = await duck.select(
    `SELECT num_row_groups FROM parquet_file_metadata('${copy}')`,
  );
  t.true(groups >= 15, `${groups} row groups`);
  t.is(await db.parquet(copy).count(), 7000);
  assertSpilled(t, db);
});

test('a UUID is its usual text, or its bytes if a schema asks', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const id = 'd6143f97-0a1b-4c2d-8e3f-001122aabbff';
  const path = await duck.write(
    `SELECT v, [v] AS ids FROM (VALUES ('${id}'::UUID), (NULL)) AS t(v)`,
  );
  t.deepEqual(await db.parquet(path).toArray(), [
    { v: id, ids: [id] },
    { v: null, ids: [null] },
  ]);
  t.is(
    await db
      .parquet(path)
      .where((r) => r.v.eq(id))
      .count(),
    1,
  );
  const { v } = await db.parquet(path, { schema: { v: types.bytes().nullable() } }).first();
  t.is(Buffer.from(v).toString('hex'), id.replaceAll('-', ''));
});

test('a column with no counterpart is refused by name, only when it is used', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const query = db.parquet(
    await duck.write("SELECT 1 AS v, TIME '10:00' AS at, [INTERVAL 1 DAY] AS spans"),
  );
  t.deepEqual(await query.columns(), ['v', 'at', 'spans']);
  t.deepEqual(await query.select('v').toArray(), [{ v: 1 }]);
  for (const column of ['at', 'spans']) {
    const error = await t.throwsAsync(query.select(column).toArray(), {
      message: /no counterpart/,
    });
    t.like(error, { code: 'BAD_INPUT', column });
  }
});

test('row groups that a filter rules out are not read', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  const sql = `SELECT range AS id, format('key {:012d}', range) AS key, DATE '2000-01-01' + range::INT AS day,
    (range - 5000)::DECIMAL(30, 2) AS price, range::DOUBLE AS ratio, (range * 500000)::UINTEGER AS large,
    nullif(range, 3000) AS gap FROM range(8192)`;
  const query = db.parquet(await duck.write(sql, 'ROW_GROUP_SIZE 2048'));
  const all = await query.materialize();
  for (const [condition, groups] of [
    [(r) => r.id.eq(2048n), 1],
    [(r) => r.id.lt(2048), 1],
    [(r) => r.id.lte(2048), 2],
    [(r) => r.id.in([1n, 8000n]), 2],
    [(r) => r.id.lt(5).or(r.id.gt(8000)), 2],
    [(r) => r.key.gte('key 000000008191'), 1],
    [(r) => r.day.lt('2000-02-01'), 1],
    [(r) => r.price.lt('-2952.5'), 1],
    [(r) => r.ratio.lt(10), 1],
    [(r) => r.gap.isNull(), 1],
    [(r) => r.large.gt(2 ** 31), 4],
  ]) {
    t.deepEqual(await query.where(condition).toArray(), await all.where(condition).toArray());
    let scan = await query.where(condition).explain({ analyze: true });
    while (scan.children.length > 0) [scan] = scan.children;
    t.is(scan.rows, 2048 * groups, String(condition));
  }
});

test('a NaN is found, though statistics leave it out', async (t) => {
  const db = await openDb(t);
  const query = db.parquet(await write(db.from([{ v: 2 }, { v: NaN }], { v: types.float() })));
  t.deepEqual(await valuesOf(query.where((r) => r.v.ne(2))), [NaN]);
  t.deepEqual(await valuesOf(query.where((r) => r.v.gt(3))), [NaN]);
  t.deepEqual(await valuesOf(query.where((r) => r.v.eq(NaN))), [NaN]);
});

const corpus = process.env.SPILLWAY_CORPUS;

(corpus ? test : test.skip)('every Parquet file of the corpus reads right', async (t) => {
  const [db, duck] = [await openDb(t), await openDuck(t)];
  await duck.select("SET TimeZone = 'UTC'");
  const folder = join(corpus, 'parquet');
  const names = readdirSync(folder);
  t.not(names.length, 0);
  for (const name of names.filter((each) => each.endsWith('.parquet'))) {
    const [path, twin] = [join(folder, name), name.replace('.parquet', '_expect.csv')];
    const query = db.parquet(path);
    if (names.includes(twin)) {
      const schema = await query.schema();
      const expected = db.csv(join(folder, twin), { schema, header: false, skip: 1 });
      t.deepEqual(await query.toArray(), await expected.toArray(), name);
    } else {
      await duck.assertSame(from(await write(query)), from(path), name);
    }
  }
});
