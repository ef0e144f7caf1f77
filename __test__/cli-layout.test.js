// What a command keeps of its input's names and layout.

import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import test from 'ava';
import { assertPrints, assertRefuses, lines, spillway } from './support/cli.js';
import { newFile } from './support/files.js';

test('join may match one column with two', (t) => {
  const left = newFile(lines('a,b', 'x,x', 'y,z', 'z,y'));
  const right = newFile(lines('c,d', 'x,x', 'y,z'));
  return assertPrints(t, ['join', left, right, '--on', 'a=c,a=d'], ['a,b,c,d', 'x,x,x,x']);
});

test('join keeps the order of columns with integer names', (t) => {
  const file = newFile(lines('b,2030,2020', 'x,1,2'));
  const expected = ['b,2030,2020,2030_r,2020_r', 'x,1,2,1,2'];
  return assertPrints(t, ['join', file, file, '--on', 'b', '--suffix', '_r'], expected);
});

test('blank and repeated names are written as they were', async (t) => {
  const rows = ['a,a,b,,', '1,2,3,,'];
  const file = newFile(lines(...rows));
  await assertPrints(t, ['sort', file, '--by', 'b'], rows);
  await assertPrints(t, ['join', file, newFile(lines('b', '3')), '--on', 'b'], rows);
  await assertPrints(t, ['group', file, '--by', 'b'], ['b,count', '3,1']);
  await assertRefuses(t, ['sort', file, '--by', 'a'], /more than once/);
});

for (const delimiter of [';', '\t']) {
  test(`a file sorted onto itself keeps the delimiter ${JSON.stringify(delimiter)}`, async (t) => {
    const text = (...rows) => lines('a b', ...rows).replaceAll(' ', delimiter);
    const file = newFile(text('2 1,5', '1 x'));
    await assertPrints(t, ['sort', file, '--by', 'a', '-o', file], []);
    t.is(readFileSync(file, 'utf8'), text('1 x', '2 1,5'));
  });
}

test('a file sorted onto itself keeps its empty rows, its mark and its packing', async (t) => {
  const [before, after] = [lines('a,b', '2,x', ',', '1,y'), lines('a,b', '1,y', '2,x', ',')];
  const [marked, packed] = [newFile(`\uFEFF${before}`), newFile(gzipSync(before))];
  for (const file of [marked, packed]) {
    await assertPrints(t, ['sort', file, '--by', 'a', '-o', file], []);
  }
  t.is(readFileSync(marked, 'utf8'), `\uFEFF${after}`);
  t.is(String(gunzipSync(readFileSync(packed))), after);
});

test('a file that loses its encoding or its line ends is said to', async (t) => {
  for (const [content, ...flags] of [
    ['a\r\né\r\n'],
    [Buffer.from('a\né\n', 'latin1'), '--encoding', 'latin1'],
  ]) {
    const file = newFile(content);
    const stderr = `spillway: ${file} is now UTF-8 with LF line ends\n`;
    t.like(await spillway(['convert', file, '-o', file, ...flags]), { code: 0, stderr });
    t.is(readFileSync(file, 'utf8'), lines('a', 'é'));
  }
});

const TITLED = lines('Report', 'a', '2', '1');

test('a file is not sorted onto itself without its skipped lines', async (t) => {
  const file = newFile(TITLED);
  await assertRefuses(t, ['sort', file, '--by', 'a', '--skip', '1', '-o', file], /--skip/, 2);
  t.is(readFileSync(file, 'utf8'), TITLED);
});

test('an unknown column suggests --skip', (t) =>
  assertRefuses(t, ['sort', newFile(TITLED), '--by', 'a'], /"Report".*--skip/, 2));

test('a key may be named in another letter case, and empty nameless columns have no values', (t) =>
  assertPrints(
    t,
    ['sort', newFile(lines('ID,', '10,', '9,')), '--by', 'id', '-t', 'ndjson'],
    ['{"ID":9}', '{"ID":10}'],
  ));
