import { readFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { count, types } from 'spillway';
import { LATE, MiB, times } from './support/data.js';
import { assertRecovered, assertWithinBudget, openDb, valuesOf } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const Item = { id: types.int(), name: types.string().nullable() };
const GOOD = '{"id":1,"name":"a"}\n';

const ndjsonOf = (db, text, options) => db.ndjson(newFile(text, 'input.ndjson'), options);

test('members come in any order and spacing, and a missing one is null', async (t) => {
  const db = await openDb(t);
  const text =
    '\uFEFF{"id":1,"name":"a"}\r\n\n \t\n { "name" : "\\u00e9\\n" , "id" :  2 } \r' +
    '\uFEFF{"other":[{"id":9}],"\\u0069d":3}\n{"id":0,"name":"x","id":4,"name":null}';
  t.deepEqual(await ndjsonOf(db, text, { schema: Item }).toArray(), [
    { id: 1, name: 'a' },
    { id: 2, name: 'é\n' },
    { id: 3, name: null },
    { id: 4, name: null },
  ]);
});

test('a row that is fed a byte at a time is exact', async (t) => {
  const db = await openDb(t);
  const row = { id: 1, name: 'é😀\u2028' };
  const bytes = [...Buffer.from(`${JSON.stringify(row)}\r\n`)].map((byte) => Buffer.of(byte));
  for (const schema of [Item, undefined]) {
    t.deepEqual(await db.ndjson(Readable.from(bytes), { schema }).toArray(), [row]);
  }
});

test('a row is given as soon as it has arrived', async (t) => {
  const db = await openDb(t);
  const stream = new PassThrough();
  stream.write(GOOD);
  t.deepEqual(await db.ndjson(stream, { schema: Item }).first(), { id: 1, name: 'a' });
});

test('two gzip members give all their rows, and one cut short is an error', async (t) => {
  const db = await openDb(t);
  const packed = gzipSync(GOOD.repeat(1000));
  t.is(await ndjsonOf(db, Buffer.concat([packed, packed])).count(), 2000);
  await t.throwsAsync(ndjsonOf(db, packed.subarray(0, -9)).count(), { code: 'BAD_INPUT' });
});

test('times are in UTC unless they have an offset', async (t) => {
  const db = await openDb(t);
  const text = '{"v":"2031-05-06T10:00:00+02:00"}\n{"v":"2031-05-06 08:00:00"}\n';
  const instant = new Date('2031-05-06T08:00:00Z');
  for (const schema of [{ v: types.timestamp() }, undefined]) {
    t.deepEqual(await valuesOf(ndjsonOf(db, text, { schema })), [instant, instant]);
  }
});

test('no rows give no groups and an empty file', async (t) => {
  const db = await openDb(t);
  const groups = ndjsonOf(db, '\n', { schema: Item })
    .where((r) => r.id.gt(0))
    .groupBy('name')
    .aggregate(() => ({ n: count() }));
  const path = newPath();
  t.deepEqual(await groups.writeNdjson(path), { rows: 0, rejected: 0 });
  t.is(readFileSync(path, 'utf8'), '');
  t.deepEqual(await db.ndjson(path).toArray(), []);
});

for (const [line, message, column] of [
  ['{"id":2,"name":"b"', /ends before its object/],
  ['{"id":2,"name":"b', /ends before its object/, 'name'],
  ['{"id":2,}', /byte 9: expected a name/],
  ['{"id":2}{"id":3}', /expected the end/],
  ['{"id":02}', /expected ',' or '}'/],
  ['{"id":2,"x":[1,]}', /expected a value/, 'x'],
  ['{"id":2,"x":"\t"}', /well-formed string/, 'x'],
  ['{"id":2,"name":"\\ud800"}', /well-formed string/, 'name'],
  ['[1]', /expected a JSON object/],
  ['}', /expected a JSON object/],
  ['{"id":2,"x":"\xFF"}', /0xFF is not valid UTF-8/],
]) {
  test(`the late line ${line} fails, whatever the query needs`, async (t) => {
    const db = await openDb(t);
    const file = newFile(Buffer.from(`${GOOD.repeat(20_000)}${line}\n${GOOD}`, 'latin1'));
    for (const schema of [Item, undefined]) {
      const error = await t.throwsAsync(db.ndjson(file, { schema }).count(), { message });
      t.like(error, { code: 'BAD_INPUT', file, line: 20_001, column });
      t.is(await db.ndjson(file, { schema, onBadRow: 'skip' }).count(), 20_001);
    }
    t.is(await db.ndjson(file, { schema: Item }).limit(20_000).count(), 20_000);
    await assertRecovered(t, db);
  });
}

for (const [type, value, message] of [
  [types.int(), '2.5', /"2.5" does not fit int/],
  [types.int(), '"2"', /expected int, found "2"/],
  [types.int(), 'null', /not nullable/],
  [types.int32(), '4294967296', /does not fit int32/],
  [types.float(), '1e999', /does not fit float/],
  [types.boolean(), '1', /expected boolean, found 1/],
  [types.string(), '{}', /expected string, found an object/],
  [types.date().nullable(), '""', /expected date/],
  [types.timestamp(), '1700000000', /expected timestamp/],
  [types.list(types.int()), '[1,true]', /at \[1\]: expected int/],
  [types.json(), '[NaN]', /expected a value/],
]) {
  test(`${value} is no ${type}, once it is needed`, async (t) => {
    const db = await openDb(t);
    const query = ndjsonOf(db, `\n{"v":${value},"k":1}`, { schema: { v: type, k: types.int() } });
    const error = await t.throwsAsync(query.toArray(), { message });
    t.like(error, { code: 'BAD_INPUT', line: 2, column: 'v' });
    t.deepEqual(await query.where((r) => r.k.gt(1)).toArray(), []);
  });
}

test('a JSON document is named as such, and is never skipped', async (t) => {
  const db = await openDb(t);
  const rows = times(300_000, (id) => ({ id, name: 'a' }));
  for (const [text, message] of [
    [JSON.stringify(rows), /a JSON array/],
    [JSON.stringify(rows.slice(0, 2), null, 2), /a JSON array/],
    [JSON.stringify(rows[0], null, 2), /pretty-printed/],
  ]) {
    for (const options of [{}, { schema: Item, onBadRow: 'skip' }]) {
      await t.throwsAsync(ndjsonOf(db, text, options).count(), { code: 'BAD_INPUT', message });
    }
  }
});

test('onBadRow gets each bad row once and in order, needed or not', async (t) => {
  const db = await openDb(t);
  const BAD = ['{"id":"x"}', '{"id":1,"name":[]}', '{"id":', '{"name":true}'];
  const lineAt = (i) => (i % 1000 < 7 ? BAD[i % 4] : `{"id":${i}}`);
  const file = newFile(times(50_000, lineAt).join('\n'));
  const seen = [];
  const query = db.ndjson(file, { schema: Item, onBadRow: async (row) => void seen.push(row) });
  const path = newPath();
  t.deepEqual(await query.select('id').writeNdjson(path), { rows: 49_650, rejected: 350 });
  const all = times(50_000, (i) => [i + 1, lineAt(i)]);
  t.deepEqual(
    seen.map(({ line, text }) => [line, text]),
    all.filter(([, text]) => BAD.includes(text)),
  );
  t.like(seen[1], { file, column: 'name' });
  const good = all.filter(([, text]) => !BAD.includes(text)).map(([, text]) => `${text}\n`);
  t.true(readFileSync(path, 'utf8') === good.join(''));
});

test('a file is not replaced by the part of it that a schema names', async (t) => {
  const db = await openDb(t);
  const file = newFile(`${GOOD.repeat(LATE)}{"id":0,"late":1}\n`);
  const rewrite = (schema) => db.ndjson(file, { schema }).orderBy('id').writeNdjson(file);
  await t.throwsAsync(rewrite(Item), { code: 'SCHEMA_MISMATCH', message: /"late"/ });
  t.like(await rewrite({ ...Item, late: types.int().nullable() }), { rows: LATE + 1 });
});

test('large rows, many names and empty rows stay within the budget', async (t) => {
  const db = await openDb(t);
  const large = `${JSON.stringify({ id: 2, name: 'x"'.repeat(MiB) })}\n`;
  const path = newPath();
  await ndjsonOf(db, GOOD + large + GOOD).writeNdjson(path);
  t.true(readFileSync(path, 'utf8') === GOOD + large + GOOD);

  const members = (length) => times(length, (i) => `"k${i}":${i}`).join();
  const crowded = `{${members(50_000)},"id":7}\n`.repeat(2);
  t.deepEqual(await valuesOf(ndjsonOf(db, crowded, { schema: Item }), 'id'), [7, 7]);
  await t.throwsAsync(ndjsonOf(db, crowded).count(), { code: 'LIMIT', message: /give a schema/ });

  const sparse = ndjsonOf(db, `{${members(300)}}\n${'{}\n'.repeat(20_000)}`);
  t.like(await sparse.writeCsv(newPath()), { rows: 20_001 });
  const deep = `{"v":${'['.repeat(100_000)}`;
  await t.throwsAsync(ndjsonOf(db, deep).count(), { code: 'LIMIT', message: /levels/ });
  assertWithinBudget(t, db);
});
