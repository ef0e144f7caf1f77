import test from 'ava';
import { count, types } from 'spillway';
import { runProgram } from './support/child.js';
import { assertStreams } from './support/compare.js';
import { csvOf } from './support/csv.js';
import { LATE } from './support/data.js';
import { openDb, valuesOf } from './support/database.js';
import { newFile } from './support/files.js';

const Text = { a: types.string(), b: types.string() };
const Maybe = { a: types.string().nullable(), b: types.int().nullable() };
const pairs = (...rows) => rows.map(([a, b]) => ({ a, b }));
const PLAIN = pairs([1, 'x'], [2, 'y']);

/** `count()` takes its own path through the reader, so it is checked beside the rows. */
const reads = test.macro(async (t, text, expected, options) => {
  const query = csvOf(await openDb(t), text, options);
  t.deepEqual(await query.toArray(), expected);
  t.is(await query.count(), expected.length);
});

test('LF ends a line', reads, 'a,b\n1,x\n2,y\n', PLAIN);
test('CRLF ends a line', reads, 'a,b\r\n1,x\r\n2,y\r\n', PLAIN);
test('CR ends a line', reads, 'a,b\r1,x\r2,y\r', PLAIN);
test('line endings may be mixed', reads, 'a,b\r\n1,x\n2,y\r', PLAIN);
test('the last line needs no ending', reads, 'a,b\n1,x\n2,y', PLAIN);
test('the last cell may be quoted, with no line ending', reads, 'a,b\n1,x\n2,"y"', PLAIN);
test('the last cell may be empty, with no line ending', reads, 'a,b\n1,x\n2,', [
  { a: 1, b: 'x' },
  { a: 2, b: null },
]);
test('blank lines are skipped', reads, 'a,b\n\n1,x\r\n\r\n\n2,y\n\n', PLAIN);
test('a blank line in a one-column file is null', reads, 'a\n1\n\n2\n', [
  { a: 1 },
  { a: null },
  { a: 2 },
]);
test('a byte-order mark is not part of a quoted header', reads, '\uFEFF"a",b\n1,x\n2,y\n', PLAIN);
test('a byte-order mark is not part of a first row', reads, '\uFEFFx,y\n', pairs(['x', 'y']), {
  schema: Text,
  header: false,
});

test('a semicolon is found', reads, 'a;b\n1;x,y,z\n', pairs([1, 'x,y,z']));
test('a tab is found', reads, 'a\tb\n1\tx;y\n', pairs([1, 'x;y']));
test('a bar is found', reads, 'a|b\n1|x\n2|y\n', PLAIN);
test('quoted text does not choose the delimiter', reads, '"a,,";b\n1;2\n', [{ 'a,,': 1, b: 2 }]);
test('a given delimiter wins', reads, 'a,b:c\nx,y:3\n', [{ 'a,b': 'x,y', c: 3 }], {
  delimiter: ':',
});

test('quotes hold delimiters, line breaks and quotes', reads, 'a,b\n"x,y","p\r\n\n""q"""\n', [
  { a: 'x,y', b: 'p\r\n\n"q"' },
]);
test('a number may be quoted', reads, 'a,b\n"x","7"\n', pairs(['x', 7]), { schema: Maybe });
test('spaces in text are kept', reads, 'a,b\n x ,y \n', pairs([' x ', 'y ']));
test('U+2028 is not a line ending', reads, 'a,b\né😀,x\u2028y\n', pairs(['é😀', 'x\u2028y']));

test(
  'an empty cell is null and "" is text',
  reads,
  'a,b\n,\n"",1\n',
  pairs([null, null], ['', 1]),
  {
    schema: Maybe,
  },
);
test('an empty cell is text where null is not allowed', reads, 'a,b\n,""\n', pairs(['', '']), {
  schema: Text,
});
test(
  '`nulls` names more nulls, unless they are quoted',
  reads,
  'a,b\nNA,\\N\n"NA",1\nNAME,\n',
  pairs([null, null], ['NA', 1], ['NAME', null]),
  { schema: Maybe, nulls: ['NA', '\\N'] },
);

test('`skip` passes over lines', reads, 'Report; 6" wide\r\n\na,b\n1,x\n2,y\n', PLAIN, { skip: 2 });
test('with no header, columns are numbered', reads, '1,x\n', [{ column1: 1, column2: 'x' }], {
  header: false,
});
test('with no header, a schema binds by position', reads, 'x,1\n', pairs(['x', 1]), {
  schema: Maybe,
  header: false,
});
test('a schema may name only some columns', reads, 'z,a,y,b\n0,x,0,1\n', pairs(['x', 1]), {
  schema: Maybe,
});
test('a header binds in another letter case', reads, 'A,B\nx,1\n', pairs(['x', 1]), {
  schema: Maybe,
});
test('an exact name is preferred', reads, 'A,a,b\nwrong,x,1\n', pairs(['x', 1]), { schema: Maybe });

test('a schema binds by name, and gives the order of the columns', async (t) => {
  const schema = { lo: types.int(), hi: types.int() };
  const row = await csvOf(await openDb(t), 'hi,lo\n9,1\n', { schema }).first();
  t.is(JSON.stringify(row), '{"lo":1,"hi":9}');
});

test('a quote inside an unquoted cell is text, whichever columns are selected', async (t) => {
  const query = csvOf(await openDb(t), 'a,b\n1,6" nail\n2,bolt\n');
  t.deepEqual(await query.toArray(), pairs([1, '6" nail'], [2, 'bolt']));
  t.deepEqual(await valuesOf(query.select('a'), 'a'), [1, 2]);
  t.deepEqual(await valuesOf(query.select('b'), 'b'), ['6" nail', 'bolt']);
  t.is(await query.count(), 2);
});

test('the first quote may come late', async (t) => {
  const query = csvOf(await openDb(t), `a,b\n${'1,plain\n'.repeat(LATE)}2,"r,s"\n`);
  t.deepEqual(await query.offset(LATE).toArray(), pairs([2, 'r,s']));
});

test('a header and no rows gives no rows, no groups and a count of 0', async (t) => {
  const query = csvOf(await openDb(t), 'a,b\n', { schema: Maybe }).where((r) => r.b.gt(0));
  const counts = () => ({ n: count() });
  t.is(await query.first(), undefined);
  t.is(await query.count(), 0);
  t.deepEqual(await query.groupBy('a').aggregate(counts).toArray(), []);
  t.deepEqual(await query.aggregate(counts).toArray(), [{ n: 0 }]);
});

test('columns() gives the header without reading the rows', async (t) => {
  t.deepEqual(await csvOf(await openDb(t), 'a,b\n1,2,"ragged').columns(), ['a', 'b']);
});

test("times are read in UTC, whatever the host's zone", async (t) => {
  const input = newFile('at\n2031-05-06T10:00:00+02:00\n2031-05-06T08:00:00Z\n');
  const unzoned = newFile('at\n2031-05-06T08:00:00\n2031-05-06 08:00:00\n');
  for (const path of [input, unzoned]) {
    t.deepEqual(await runProgram('read-times.js', { input: path }, { env: { TZ: 'Asia/Tokyo' } }), {
      times: ['2031-05-06T08:00:00.000Z', '2031-05-06T08:00:00.000Z'],
      hostOffset: -540,
    });
  }
});

// Threads take the file in chunks, and must each find where the first row of theirs starts.
for (const [name, line, b, length] of [
  ['quoted text that looks like rows', '1,"u\n2,""v"""\n', 'u\n2,"v"', 50_000],
  ['quoted rows with no quotes inside', '1,"\n1,x\n1,y\n1,"\n', '\n1,x\n1,y\n1,', 100_000],
  ['stray quotes', '1,6" nail\n', '6" nail', 200_000],
  ['CRLF and characters of several bytes', '1,é😀\u2028\r\n', 'é😀\u2028', 200_000],
  ['cells longer than a chunk', `1,"${'2,x\n'.repeat(300_000)}"\n`, '2,x\n'.repeat(300_000), 5],
]) {
  test.serial(`${name} survive every split of the file`, async (t) => {
    for (const threads of [1, 2, 3, 4]) {
      const db = await openDb(t, { threads });
      // A preamble of another length moves every chunk boundary to another place in its row.
      const query = csvOf(db, `${'#'.repeat(threads * 3)}\na,b\n${line.repeat(length)}`, {
        skip: 1,
      });
      await assertStreams(t, query, length, () => ({ a: 1, b }));
      t.is(await query.count(), length);
    }
  });
}
