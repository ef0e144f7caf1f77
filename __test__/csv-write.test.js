import { deepStrictEqual } from 'node:assert';
import { existsSync, readFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import test from 'ava';
import fc from 'fast-check';
import { count, desc, types } from 'spillway';
import { assertProperty, assertStreams } from './support/compare.js';
import { csvOf } from './support/csv.js';
import { WIDE_ROWS, Wide, endlessWideRows, fromWideRows, times, wideRow } from './support/data.js';
import {
  assertRecovered,
  assertSpilled,
  fromValues,
  openDb,
  valuesOf,
} from './support/database.js';
import { filesBeside, newFile, newPath } from './support/files.js';
import { SCALARS, arbitraryTable } from './support/scalars.js';

async function textOf(query, options) {
  const path = newPath();
  await query.writeCsv(path, options);
  return readFileSync(path, 'utf8');
}

/** A slow writable that keeps the very chunks it is given, so a reused buffer would show. */
function collector(onChunk = () => {}) {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _, done) {
      chunks.push(chunk);
      setImmediate(done, onChunk(stream));
    },
  });
  return { stream, text: () => Buffer.concat(chunks).toString() };
}

const Pair = { n: types.int().nullable(), s: types.string().nullable() };
const PAIRS = [
  { n: 1, s: 'a;b' },
  { n: null, s: 'NA' },
];

test('writing resolves to the counts, and leaves only the file', async (t) => {
  const path = newPath();
  const query = (await openDb(t)).from(PAIRS, Pair);
  t.deepEqual(await query.writeCsv(path), { rows: 2, rejected: 0 });
  t.is(readFileSync(path, 'utf8'), 'n,s\n1,a;b\n,NA\n');
  t.deepEqual(filesBeside(path), ['output.csv']);
});

test('the delimiter, header and null text can be chosen', async (t) => {
  const query = (await openDb(t)).from(PAIRS, Pair);
  t.is(await textOf(query, { delimiter: ';' }), 'n;s\n1;"a;b"\n;NA\n');
  t.is(await textOf(query, { header: false }), '1,"a;b"\n,NA\n');
  t.is(await textOf(query, { null: 'NA' }), 'n,s\n1,a;b\nNA,"NA"\n');
});

test('cells and names are quoted only where they must be', async (t) => {
  const query = fromValues(await openDb(t), ['é', 'a,b', '"', 'x\ny', 'x\ry', ''], types.string());
  t.is(await textOf(query.rename({ v: 'p,q' })), '"p,q"\né\n"a,b"\n""""\n"x\ny"\n"x\ry"\n""\n');
});

test('numbers and times are written as JavaScript would show them', async (t) => {
  const db = await openDb(t);
  const cell = (value, type) => textOf(fromValues(db, [value], type), { header: false });
  t.is(await cell(0.1, types.float()), '0.1\n');
  t.is(await cell(0.1, types.float32()), '0.1\n');
  t.is(await cell('-1.5', types.decimal(5, 2)), '-1.50\n');
  t.is(await cell(true, types.boolean()), 'true\n');
  t.is(await cell(new Date(-1), types.timestamp()), '1969-12-31T23:59:59.999Z\n');
});

test('for a spreadsheet, text that begins like a formula stays text', async (t) => {
  const texts = ['=1+1', '+47', '-5', '@a', '\t=1', ' =1', 'a;=1', 'a=1'];
  const rows = texts.map((s) => ({ n: -1, s }));
  const query = (await openDb(t)).from(rows, Pair).rename({ s: '=s' });
  const guarded = ["'=1+1", "'+47", "'-5", "'@a", `"'\t=1"`, "' =1", '"a;=1"', 'a=1'];
  const expected = `n,'=s\n${guarded.map((cell) => `-1,${cell}\n`).join('')}`;
  t.is(await textOf(query, { spreadsheet: true }), expected);
  t.is(
    await textOf(query, { spreadsheet: true, numericText: true, byteOrderMark: true }),
    `\uFEFF${expected.replace("'-5", '-5')}`,
  );
  t.deepEqual(await valuesOf(csvOf(await openDb(t), await textOf(query)), '=s'), texts);
});

test('a row of nulls is not read back as a blank line', async (t) => {
  const [db, rows] = [await openDb(t), [{ n: null, s: null }, ...PAIRS]];
  t.deepEqual(await csvOf(db, await textOf(db.from(rows, Pair))).toArray(), rows);
});

test('no rows still give a header', async (t) => {
  const groups = csvOf(await openDb(t), 'n,s\n', { schema: Pair })
    .where((r) => r.n.gt(0))
    .groupBy('s')
    .aggregate(() => ({ rows: count() }));
  t.is(await textOf(groups), 's,rows\n');
});

test('empty text and null stay apart in a file of one column', async (t) => {
  const db = await openDb(t);
  const [values, type] = [['', null, 'x', null], types.string().nullable()];
  const text = await textOf(fromValues(db, values, type));
  t.deepEqual(await valuesOf(csvOf(db, text, { schema: { v: type } })), values);
  t.deepEqual(await valuesOf(csvOf(db, text)), values);
});

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`the edge values of ${kind} are the same once written and read`, async (t) => {
    const db = await openDb(t);
    const values = [null, ...ascending, ...(kind.startsWith('float') ? [-0] : []), null];
    const text = await textOf(fromValues(db, values, type.nullable()));
    t.deepEqual(await valuesOf(csvOf(db, text, { schema: { v: type.nullable() } })), values);
  });
}

test('any table is the same once written and read, in any dialect', async (t) => {
  const db = await openDb(t);
  const path = newPath();
  const dialect = fc.record({
    // The last three occur inside numbers and times.
    delimiter: fc.constantFrom(',', ';', '\t', '|', ':', '-', '.'),
    header: fc.boolean(),
    nullText: fc.constantFrom('', 'a', 'NULL', '0'),
  });
  async function check([{ schema, rows }, { delimiter, header, nullText }]) {
    await db.from(rows, schema).writeCsv(path, { delimiter, header, null: nullText });
    const read = db.csv(path, { schema, delimiter, header, nulls: [nullText] });
    deepStrictEqual(await read.toArray(), rows);
  }
  await assertProperty(t, fc.tuple(arbitraryTable, dialect), check, 400);
});

test('the output may replace the input, through a spilled sort', async (t) => {
  const db = await openDb(t);
  const path = newPath();
  await fromWideRows(db).writeCsv(path);
  await db.csv(path, { schema: Wide }).orderBy('id').writeCsv(path);
  assertSpilled(t, db);
  await assertStreams(t, db.csv(path), WIDE_ROWS, wideRow);
  t.deepEqual(filesBeside(path), ['output.csv']);
});

test('the output may not replace an input whose schema left columns unread', async (t) => {
  const db = await openDb(t);
  const path = newFile('n,precious\n1,x\n2,y\n');
  const query = db.csv(path, { schema: { n: types.int() } }).orderBy(desc('n'));
  await t.throwsAsync(query.writeCsv(path), { message: /precious/ });
  await t.throwsAsync(query.writeCsv(path.replace('input.csv', './input.csv')), {
    message: /precious/,
  });
  t.is(readFileSync(path, 'utf8'), 'n,precious\n1,x\n2,y\n');
});

test('a file has no name until it is complete', async (t) => {
  const db = await openDb(t);
  const path = newPath();
  const existed = [];
  const rows = endlessWideRows((i) => i % 5000 === 0 && existed.push(existsSync(path)));
  await db.from(rows, Wide).limit(20_001).writeCsv(path);
  t.deepEqual(
    existed.slice(0, 5),
    times(5, () => false),
  );
  t.true(existsSync(path));
});

test('a folder that does not exist is an IO error naming it', async (t) => {
  const db = await openDb(t);
  const path = `${newPath('nowhere')}/output.csv`;
  await t.throwsAsync(fromWideRows(db, 1).writeCsv(path), { code: 'IO', message: /nowhere/ });
  await assertRecovered(t, db);
});

test('a writable gets the same text as a file, and is ended', async (t) => {
  const query = fromWideRows(await openDb(t), 5000);
  const { stream, text } = collector();
  t.like(await query.writeCsv(stream), { rows: 5000 });
  t.true(stream.writableFinished);
  t.true(text() === (await textOf(query)));
});

test('a web writable gets the same text as a file, and is closed', async (t) => {
  const query = fromWideRows(await openDb(t), 5000);
  const { stream, text } = collector();
  await query.writeCsv(Writable.toWeb(stream));
  t.true(stream.writableEnded);
  t.true(text() === (await textOf(query)));
});

test('`end: false` leaves a writable open for more', async (t) => {
  const query = fromValues(await openDb(t), [1], types.int());
  const { stream, text } = collector();
  await query.writeCsv(stream, { end: false });
  await query.writeCsv(stream, { header: false });
  t.is(text(), 'v\n1\n1\n');
});

test('a slow writable holds the query back', async (t) => {
  const db = await openDb(t);
  let mostQueued = 0;
  const { stream } = collector(({ writableLength }) => {
    mostQueued = Math.max(mostQueued, writableLength);
  });
  await fromWideRows(db).orderBy('id').writeCsv(stream);
  t.true(mostQueued > 0 && mostQueued < 4e6, `${mostQueued} bytes were queued`);
});

test('a writable is destroyed when the query fails', async (t) => {
  const db = await openDb(t);
  const { stream } = collector();
  await t.throwsAsync(csvOf(db, 'a,b\n1,2,3\n').writeCsv(stream), { code: 'BAD_INPUT' });
  t.true(stream.destroyed);
  t.false(stream.writableFinished);
});

test("a writable's error ends the query and comes back as it is", async (t) => {
  const db = await openDb(t);
  const failure = new Error('the pipe broke');
  const { stream } = collector(() => failure);
  await t.throwsAsync(db.from(endlessWideRows(), Wide).writeCsv(stream), { is: failure });
  await assertRecovered(t, db);
});

test('closing a writable cancels a query that has yet to write', async (t) => {
  const db = await openDb(t);
  const { stream } = collector();
  const rows = endlessWideRows((i) => i === 20_000 && stream.destroy());
  await t.throwsAsync(db.from(rows, Wide).orderBy('id').writeCsv(stream));
  await assertRecovered(t, db);
});

test('no columns make an empty file, and rows of none are refused', async (t) => {
  const db = await openDb(t);
  t.is(await textOf(db.ndjson(newFile(''))), '');
  for (const write of ['writeCsv', 'writeParquet', 'writeArrow']) {
    const written = db.ndjson(newFile('{}\n'))[write](newPath());
    await t.throwsAsync(written, { instanceOf: TypeError, message: /no columns/ });
  }
});

test('a first row is not taken for a sep= line', async (t) => {
  const [db, path] = [await openDb(t), newPath()];
  const [rows, schema] = [
    [{ a: 'sep=', b: null }],
    { a: types.string(), b: types.int().nullable() },
  ];
  await db.from(rows, schema).writeCsv(path, { header: false, delimiter: '\t' });
  t.deepEqual(await db.csv(path, { header: false, schema }).toArray(), rows);
});
