// A large file's columns are guessed from its first rows. That must never show, except in the time.

import { statSync } from 'node:fs';
import test from 'ava';
import { count, desc } from 'spillway';
import { assertRecovered, openDb } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const USUAL = { n: 7, day: '2031-03-30', part: { tags: ['a'] }, rank: 3 };
const lineOf = (changes) => `${JSON.stringify({ ...USUAL, ...changes })}\n`;
const usualRows = lineOf({}).repeat(80_000);

const QUERIES = [
  (rows) => rows.orderBy(desc('rank')).limit(2),
  (rows) => rows.orderBy('rank').limit(2),
  (rows) =>
    rows
      .groupBy('n', 'day')
      .aggregate(() => ({ rows: count() }))
      .orderBy('rows'),
  (rows) => rows.limit(2).orderBy('n'),
  (rows) => rows.offset(79_999),
];

for (const changes of [
  { n: -8, rank: 9 },
  { n: 3.6 },
  { n: '7' },
  { n: null },
  { n: undefined },
  { n: 2 ** 60 },
  { day: 'soon' },
  { day: '2031-03-30T10:00:00Z' },
  { part: { tags: ['a', null] } },
  { part: { tags: [1] } },
  { part: { tags: [], size: 1 } },
  { part: {} },
  { another: true },
]) {
  test(`a late ${lineOf(changes).trim()} gives what its types give`, async (t) => {
    const db = await openDb(t);
    const files = [
      newFile(usualRows + lineOf(changes)),
      [usualRows, lineOf(changes)].map((text) => newFile(text)),
    ];
    const schema = await db.ndjson(newFile(lineOf({}) + lineOf(changes))).schema();
    for (const query of QUERIES) {
      const expected = await query(db.ndjson(files[0], { schema })).toArray();
      for (const input of files) t.deepEqual(await query(db.ndjson(input)).toArray(), expected);
    }
    await assertRecovered(t, db);
  });
}

test('a query of a column that comes late runs', async (t) => {
  const query = (await openDb(t)).ndjson(newFile(usualRows + lineOf({ another: 1 })));
  t.is(await query.where((r) => r.another.eq(1)).count(), 1);
});

test('a late fault is the error', async (t) => {
  const sorted = (await openDb(t)).ndjson(newFile(`${usualRows}{"n":\n`)).orderBy('n');
  t.like(await t.throwsAsync(sorted.toArray()), { code: 'BAD_INPUT', line: 80_001 });
});

test('a right guess saves a pass', async (t) => {
  const file = newFile(usualRows);
  let last;
  const onProgress = (progress) => (last = progress);
  await (await openDb(t)).ndjson(file).orderBy('n').writeCsv(newPath(), { onProgress });
  t.is(last.bytesRead, last.totalBytes);
  t.true(last.bytesRead < 1.5 * statSync(file).size);
});
