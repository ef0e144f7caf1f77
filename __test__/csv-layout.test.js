// A file's delimiter and header are found as they were meant, or else the error says what to set.

import { deepStrictEqual } from 'node:assert';
import { truncateSync } from 'node:fs';
import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { csvOf } from './support/csv.js';
import { LATE } from './support/data.js';
import { openDb, valuesOf } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const texts = (...names) => Object.fromEntries(names.map((name) => [name, types.string()]));
const headless = (...names) => ({ header: false, schema: texts(...names) });

const reads = test.macro(async (t, text, options, row) => {
  t.deepEqual(Object.values(await csvOf(await openDb(t), text, options).first()), row);
});

const refuses = test.macro(async (t, text, options, message) => {
  await t.throwsAsync(csvOf(await openDb(t), text, options).toArray(), { message });
});

test('a comma is preferred', reads, 'id,a|b|c\n1,x|y|z\n', {}, [1, 'x|y|z']);
test('a comma is preferred with no header', reads, '1,a;b;c\n', { header: false }, [1, 'a;b;c']);
test('names choose the delimiter', reads, 'a;b,c\nx;y,z\n', { schema: texts('a') }, ['x']);
test('so does a count', reads, '1,5;2,5\n', headless('a', 'b'), ['1,5', '2,5']);
test('a schema may be shorter than the rows', reads, '1,a;b,3\n', headless('a', 'b'), ['1', 'a;b']);
test('decimal commas are in doubt', refuses, '1,5;2,5\n3,5;4,5\n', { header: false }, /delimiter/);
test('so are commas in prose', refuses, 'Name, first;Age\nLee, Ann;5\n', {}, /delimiter/);

test('what is written is read back without being told the delimiter', async (t) => {
  const [db, path] = [await openDb(t), newPath()];
  const cell = fc.string({ unit: fc.constantFrom(...'1a ,;\t|"'), maxLength: 5 });
  const table = fc.array(fc.record({ a: cell, b: cell, c: cell }), { minLength: 1, maxLength: 3 });
  async function check([rows, delimiter, header, hasSchema]) {
    const schema = texts('a', 'b', 'c');
    await db.from(rows, schema).writeCsv(path, { delimiter, header });
    const options = { header, schema: hasSchema ? schema : undefined };
    const read = (known) => db.csv(path, { ...options, ...known }).toArray();
    deepStrictEqual(await read(), await read({ delimiter }));
  }
  const cases = fc.tuple(table, fc.constantFrom(...',;\t|'), fc.boolean(), fc.boolean());
  await assertProperty(t, cases, check, 1000);
});

test('a title above only text is in doubt', refuses, 'Report,,\na,b,c\nx,y,z\n', {}, /skip to 1/);
for (const [above, text, skip] of [
  ['a comment', '# a, b\nx,y\np,q\n', 1],
  ['comments', '# note\n#a,b\nx,y\n1,2\n', 2],
  ['another table', 'id,amount\n1,5\n\nx,y,z\na,b,1\nc,d,2\n', 3],
  ['a column of numbers', 'id\n1\n2\n\nx,y\n1,2\n3,4\n', 4],
  ['a column of names', 'name\nAnn\nBo\nCy\nDi\n\nx,y\n1,2\n', 6],
  ['details of an export', 'Report,Orders\nDate,2031-12-31\n\nx,y,z\n1,2,3\n4,5,6\n', 3],
  ['a short header', 'name,city\n\nx,y,\nBob,5,\nCy,6,\n', 2],
  ['a header with one name', 'Region,,\nx,y,z\na,5,b\n', 1],
]) {
  test(`${above} is passed over only by skip or a schema`, async (t) => {
    const db = await openDb(t);
    const message = new RegExp(`line ${skip + 1}.*skip to ${skip} `);
    await t.throwsAsync(csvOf(db, text).toArray(), { code: 'BAD_INPUT', message });
    t.like(await csvOf(db, text, { skip }).columns(), ['x', 'y']);
    const rows = (options) => csvOf(db, text, { schema: texts('x', 'y'), ...options }).toArray();
    t.deepEqual(await rows(), await rows({ skip }));
  });
}

test(
  'a schema may suit two tables',
  refuses,
  'a,b\n1,2\n\na,b,c\n3,4,5\n6,7,8\n',
  { schema: texts('a') },
  /skip to 3/,
);
test('one column is not split unasked', refuses, 'tags\na|b\nc|d\ne|5\n', {}, /is one column/);
test('bzip2 is named', refuses, 'BZh91AY&SY', {}, /bzip2/);
test('a header may start like a comment', reads, '#a,b\nx,y\n', {}, ['x', 'y']);
test('even with a space', reads, '# a,b\n1,y\n', {}, [1, 'y']);
test('`skip: 0` says there is none', reads, 'a,,\nx,y,z\n1,2,3\n', { skip: 0 }, [...'xyz']);
test('a narrow header is no title', refuses, 'a,b\nx,y,z\n1,2,3\n', {}, /line 2/);
test('nor does data stand in for one', refuses, 'a,b\n1,c\n', { schema: texts('c') }, /no such/);
test('text is trimmed when asked', reads, 'a,b\n x , " y"\n', { trim: true }, ['x', ' y']);
test('or is not', reads, 'a, b\nx, y\n', { trim: false }, ['x', ' y']);
test('an empty row can be kept', reads, 'a,b\n,\n1,2\n', { skipEmptyRows: false }, [null, null]);
test('a late nameless value is not lost', refuses, `a,\n${'1,\n'.repeat(99)}1,x\n`, {}, /line 101/);
test('row labels need no name', reads, ',a\nx,y\n', {}, ['x', 'y']);
test('nor do the last columns', reads, 'a,b,,\nw,x,y,z\n', {}, [...'wxyz']);
test('an empty file has no header', refuses, '', { schema: texts('a') }, /empty/);
test('nor has one that is all skipped', refuses, 'a\n1\n', { schema: texts('a'), skip: 5 }, /skip/);
test('integer names have no position', refuses, 'x,1,2\n', headless('a', 2030, 2020), /position/);
test('unless they are positions', reads, 'x,y\n', headless(0, 1), ['x', 'y']);

test('a repeated name is refused only where it is used', async (t) => {
  const query = csvOf(await openDb(t), 'a,a,v\n1,2,3\n');
  t.deepEqual(await valuesOf(query.select('v')), [3]);
  await t.throwsAsync(query.select('a').toArray(), { message: /"a".*more than once/ });
  await t.throwsAsync(query.toArray(), { message: /"a".*more than once/ });
});

test('a type error names the cell that made its column text', async (t) => {
  const query = csvOf(await openDb(t), `s,v\n${'x,1\n'.repeat(LATE)}x,n/a\nx,?\nx,!\n`);
  const total = query
    .rename({ v: 'w' })
    .groupBy('s')
    .aggregate((r) => ({ sum: r.w.sum() }));
  const message = new RegExp(`"v" is text because line ${LATE + 3} of .* has "\\?"$`);
  await t.throwsAsync(total.toArray(), { instanceOf: TypeError, message });
});

test('a file that is cut short while it is read says so', async (t) => {
  const path = newFile(`a\n${'1\n'.repeat(2_000_000)}`);
  const batches = (await openDb(t)).csv(path).batches();
  const read = async () => {
    for await (const _ of batches) truncateSync(path, 100);
  };
  await t.throwsAsync(read, { code: 'IO', message: /cut short/ });
});
