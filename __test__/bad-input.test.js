// Each fault names its place, leaves no output, and leaves the database working.

import { readFileSync } from 'node:fs';
import test from 'ava';
import { SpillwayError, types } from 'spillway';
import { csvOf } from './support/csv.js';
import { LATE, MiB } from './support/data.js';
import { assertRecovered, assertSpilled, openDb, valuesOf } from './support/database.js';
import { filesBeside, newFile, newFolder, newPath } from './support/files.js';
import { SCALARS } from './support/scalars.js';

const schema = { id: types.int(), name: types.string() };
const GOOD = '1,ordinary\n';

/** `place` is the `line` and `column` that the error must have, and its `code` if not BAD_INPUT. */
const refuses = test.macro(async (t, content, place, options = { schema }) => {
  const db = await openDb(t);
  const [file, output] = [newFile(content), newPath()];
  const error = await t.throwsAsync(db.csv(file, options).writeCsv(output), {
    instanceOf: SpillwayError,
  });
  t.like(error, { code: 'BAD_INPUT', file, ...place });
  t.true(error.message.includes(file), error.message);
  const words = error.message.replace(file, '').replace(/(\d),(\d{3})/g, '$1$2');
  t.regex(words, new RegExp(`\\b${place.line}\\b`));
  if (place.column) t.regex(words, new RegExp(`\\b${place.column}\\b`));
  t.deepEqual(filesBeside(output), []);
  await assertRecovered(t, db);
});

test('a row with too many cells', refuses, 'a,b\n1,2\n3,4,5\n', { line: 3 }, {});
test('a row with too few cells', refuses, 'id,name\n1,x\n2\n3,z\n', { line: 3 });
test('a last row cut short', refuses, 'id,name\n1,x\n2', { line: 3 });
test('a late ragged row', refuses, `id,name\n${GOOD.repeat(LATE)}1,x,y\n`, { line: LATE + 2 });
test('a cell of the wrong type', refuses, 'id,name\n1,x\ntwo,y\n', { line: 3, column: 'id' });
test('an empty cell that may not be null', refuses, 'id,name\n,x\n', { line: 2, column: 'id' });
test('a late cell of the wrong type', refuses, `id,name\n${GOOD.repeat(LATE)}1.5,x\n`, {
  line: LATE + 2,
  column: 'id',
});
test('an unclosed quote', refuses, 'id,name\n1,x\n2,"open\n3,z\n', { line: 3 });
test('an unclosed quote, while inferring', refuses, 'id,name\n1,x\n2,"open\n', { line: 3 }, {});
test('an unclosed quote in the header', refuses, 'id,"name\n1,x\n', { line: 1 });
test('text after a closing quote', refuses, 'id,name\n1,"x"y\n', { line: 2 });
test('bytes that are not UTF-8', refuses, Buffer.from('id,name\n1,x\n2,caf\xe9\n', 'latin1'), {
  line: 3,
  column: 'name',
});
test('an oversized row', refuses, `id,name\n1,x\n2,${'x'.repeat(5 * MiB)}\n3,z\n`, {
  code: 'LIMIT',
  line: 3,
});

test('lines inside quotes are counted', refuses, `id,name\n${'1,"a\nb"\n'.repeat(LATE)}x,y\n`, {
  line: 2 * LATE + 2,
  column: 'id',
});
test('CRLF is counted as one line', refuses, `id,name\r\n${'1,abc\r\n'.repeat(LATE)}x,y\r\n`, {
  line: LATE + 2,
});
test('CR is counted as a line', refuses, 'id,name\r1,a\rx,y\r', { line: 3 });
test(
  'skipped and blank lines are counted',
  refuses,
  'title\nid,name\n\n1,a\n\nx,y\n',
  { line: 6 },
  { schema, skip: 1 },
);

for (const [kind, cell] of [
  ['boolean', 'maybe'],
  ['int32', '2147483648'],
  ['int32', '2.5'],
  ['int', '9007199254740993'],
  ['int', '12abc'],
  ['bigint', '9223372036854775808'],
  ['float32', '1e39'],
  ['float', '1.2.3'],
  ['decimal', '1.005'],
  ['decimal', '10000000'],
  ['date', '2031-02-29'],
  ['timestamp', '2031-05-06T08:00:00.000001Z'],
  ['timestamp', '2031-05-06T25:00:00Z'],
  ['microseconds', '2031-05-06T08:00:00.000000001Z'],
]) {
  const options = { schema: { cell: SCALARS[kind].type } };
  test(`${cell} as ${kind}`, refuses, `id,cell\n1,${cell}\n`, { line: 2, column: 'cell' }, options);
}

test('a cell of the wrong type is shown beside the type that was expected', async (t) => {
  const query = csvOf(await openDb(t), 'id,name\nseven,x\n', { schema });
  const { message } = await t.throwsAsync(query.toArray(), { message: /seven/ });
  t.regex(message, /\bint/);
});

test('of many faults the first is reported, on any number of threads', async (t) => {
  const file = newFile(`id,name\n${GOOD.repeat(LATE)}${`x,y\n${GOOD.repeat(999)}`.repeat(200)}`);
  for (const threads of [1, 2, 3, 4]) {
    const db = await openDb(t, { threads });
    const error = await t.throwsAsync(db.csv(file, { schema }).orderBy('id').toArray());
    t.like(error, { code: 'BAD_INPUT', line: LATE + 2 });
  }
});

test('an unclosed quote early in a file larger than the budget names its line', async (t) => {
  const db = await openDb(t);
  const query = csvOf(db, `id,name\n1,"open\n${GOOD.repeat(10 * LATE)}`, { schema });
  const error = await t.throwsAsync(query.count(), { message: /quote/ });
  t.is(error.line, 2);
  await assertRecovered(t, db);
});

test('structure is checked even where no cell is needed', async (t) => {
  const query = csvOf(await openDb(t), 'id,name\n1,x\n2,y,z\n', { schema });
  t.like(await t.throwsAsync(query.count()), { code: 'BAD_INPUT', line: 3 });
  t.like(await t.throwsAsync(query.select('id').toArray()), { code: 'BAD_INPUT', line: 3 });
});

test("a cell's type is not checked where the result does not need it", async (t) => {
  const query = csvOf(await openDb(t), 'id,name\nbad,x\n', { schema });
  t.deepEqual(await valuesOf(query.select('name'), 'name'), ['x']);
  t.is(await query.count(), 1);
});

test('a fault on the right of a join names that file', async (t) => {
  const db = await openDb(t);
  const file = newFile('id,name\n1,x\n?,y\n', 'right.csv');
  const joined = csvOf(db, 'id\n1\n').join(db.csv(file, { schema }), { on: 'id' });
  t.like(await t.throwsAsync(joined.toArray()), { code: 'BAD_INPUT', file, line: 3, column: 'id' });
  await assertRecovered(t, db);
});

test('a fault after a spill leaves the old output as it was', async (t) => {
  const db = await openDb(t);
  const output = newFile('the last good report', 'report.csv');
  const query = csvOf(db, `id,name\n${`1,${'x'.repeat(1000)}\n`.repeat(40_000)}x,y\n`, { schema });
  t.like(await t.throwsAsync(query.orderBy('id').writeCsv(output)), { line: 40_002 });
  assertSpilled(t, db);
  t.is(readFileSync(output, 'utf8'), 'the last good report');
  t.deepEqual(filesBeside(output), ['report.csv']);
  await assertRecovered(t, db);
});

for (const [name, file] of [
  ['a missing file', newPath('missing.csv')],
  ['a folder', newFolder()],
]) {
  test(`${name} is an IO error when the query runs`, async (t) => {
    const db = await openDb(t);
    const [query, output] = [db.csv(file, { schema }), newPath()];
    const error = await t.throwsAsync(query.writeCsv(output), { instanceOf: SpillwayError });
    t.like(error, { code: 'IO', file });
    t.true(error.message.includes(file), error.message);
    t.deepEqual(filesBeside(output), []);
    await assertRecovered(t, db);
  });
}

test('a column that the header lacks is named, with the file', async (t) => {
  const db = await openDb(t);
  const file = newFile('id,title\n1,x\n');
  const error = await t.throwsAsync(db.csv(file, { schema }).toArray(), { message: /\bname\b/ });
  t.like(error, { file, column: 'name' });
  await assertRecovered(t, db);
});

test('with no schema, an unknown column is named when the query runs', async (t) => {
  const db = await openDb(t);
  const [query, output] = [csvOf(db, 'id,name\n1,x\n').orderBy('nmae'), newPath()];
  await t.throwsAsync(query.writeCsv(output), { instanceOf: TypeError, message: /nmae/ });
  t.deepEqual(filesBeside(output), []);
  await assertRecovered(t, db);
});
