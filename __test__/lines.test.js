import { createReadStream, existsSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import fc from 'fast-check';
import { count } from 'spillway';
import { assertProperty } from './support/compare.js';
import { LATE, MiB, times } from './support/data.js';
import { assertRecovered, assertWithinBudget, openDb, valuesOf } from './support/database.js';
import { newFile } from './support/files.js';

const byteByByte = (text) => Readable.from([...Buffer.from(text)].map((byte) => Buffer.of(byte)));

function naiveLines(text) {
  let offset = 0;
  return [...text.matchAll(/([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)$/g)].map(([whole, ended, last]) => {
    const row = { line: ended ?? last, offset };
    offset += Buffer.byteLength(whole);
    return row;
  });
}

test('LF, CRLF and CR end a line, however the bytes arrive', async (t) => {
  const db = await openDb(t);
  const unit = fc.constantFrom('\n', '\r', '\r\n', 'a', 'é😀', '\u2028', '\0', 'x'.repeat(61));
  await assertProperty(t, fc.string({ unit }), async (text) => {
    for (const input of [newFile(text), byteByByte(text)]) {
      t.deepEqual(await db.lines(input, { offset: true }).toArray(), naiveLines(text));
    }
  });
});

test('offsets hold across chunks, and around long lines', async (t) => {
  const db = await openDb(t);
  const lineAt = (i) => 'x'.repeat(i % 20_000 === 1 ? 65_400 + i / 100 : i % 3);
  const text = times(LATE, lineAt).join('\r\n');
  for (const content of [text, gzipSync(text)]) {
    const rows = await db.lines(newFile(content), { offset: true }).toArray();
    t.true(JSON.stringify(rows) === JSON.stringify(naiveLines(text)));
  }
});

test('a byte-order mark is no part of a line, and each file has its own offsets', async (t) => {
  const db = await openDb(t);
  const files = [newFile('\uFEFFa\nb'), newFile(''), newFile('c\n')];
  t.deepEqual(await db.lines(files, { offset: true }).toArray(), [
    { line: 'a', offset: 3 },
    { line: 'b', offset: 5 },
    { line: 'c', offset: 0 },
  ]);
  t.deepEqual(await db.lines(files).first(), { line: 'a' });
});

test('text that is not UTF-8 fails at its line, unless its encoding is given', async (t) => {
  const db = await openDb(t);
  const file = newFile(Buffer.from(`${'ok\n'.repeat(LATE)}café\n`, 'latin1'));
  const error = await t.throwsAsync(db.lines(file).count(), { message: /0xE9.*encoding/ });
  t.like(error, { code: 'BAD_INPUT', file, line: LATE + 1 });
  t.is(await db.lines(file).limit(LATE).count(), LATE);
  const decoded = db.lines(file, { encoding: 'latin1' });
  t.deepEqual(await valuesOf(decoded.offset(LATE), 'line'), ['café']);
  await assertRecovered(t, db);
});

test('a line may take a quarter of the budget, and no more', async (t) => {
  const db = await openDb(t);
  const lengths = (bytes) =>
    db.lines(newFile(`a\n${'x'.repeat(bytes)}\nb`)).select((r) => ({ v: r.line.length() }));
  t.deepEqual(await valuesOf(lengths(4 * MiB)), [1, 4 * MiB, 1]);
  const error = await t.throwsAsync(lengths(5 * MiB).toArray(), { message: /at least 20 MiB/ });
  t.like(error, { code: 'LIMIT', line: 2 });
  assertWithinBudget(t, db);
});

test('a line is given as soon as it has arrived', async (t) => {
  const db = await openDb(t);
  const stream = new PassThrough();
  stream.write('first\nsec');
  t.deepEqual(await db.lines(stream).first(), { line: 'first' });
});

test('words are counted', async (t) => {
  const db = await openDb(t);
  const words = db.lines(Buffer.from('a b\nb\n')).select((r) => ({ word: r.line.split(' ') }));
  const counts = words
    .explode('word')
    .groupBy('word')
    .aggregate(() => ({ n: count() }));
  t.deepEqual(await counts.orderBy('word').toArray(), [
    { word: 'a', n: 1 },
    { word: 'b', n: 2 },
  ]);
});

const UNSIZED = '/proc/meminfo';

(existsSync(UNSIZED) ? test : test.skip)(
  'a file with no length is not read as empty',
  async (t) => {
    const db = await openDb(t);
    await t.throwsAsync(db.lines(UNSIZED).count(), { code: 'IO', message: /as a stream/ });
    t.not(await db.lines(createReadStream(UNSIZED)).count(), 0);
  },
);
