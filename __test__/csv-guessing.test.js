// A large file's types are guessed from its first rows. That must never show, except in the time.

import { statSync } from 'node:fs';
import test from 'ava';
import { count, desc } from 'spillway';
import { assertRecovered, openDb } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const usualRows = 'a note to fill the row,7,1.5,3\n'.repeat(150_000);
const fileEndingIn = (row) => newFile(`note,n,x,rank\n${usualRows}${row}\n`);

const QUERIES = [
  (rows) => rows.orderBy(desc('rank')).limit(2),
  (rows) =>
    rows
      .groupBy('n', 'x')
      .aggregate(() => ({ rows: count() }))
      .orderBy('rows'),
  (rows) => rows.limit(2).orderBy('n'),
  (rows) => rows.offset(149_999),
];

for (const row of [
  'z,-8,-0.25,0',
  'z,007,1.5,0',
  'z,-0,1.5,0',
  'z,3.6,1.5,0',
  'z,9007199254740993,1.5,0',
  'z,7,1.2.3,0',
  'z,7,00.5,0',
  'z,7,-,0',
  'z,,NA,9',
]) {
  test(`a late ${row} gives what its types give`, async (t) => {
    const [db, file] = [await openDb(t), fileEndingIn(row)];
    const schema = await db.csv(file).schema();
    t.deepEqual(schema, await db.csv(newFile(`note,n,x,rank\n${row}\nz,7,1.5,3\n`)).schema());
    for (const query of QUERIES) {
      t.deepEqual(
        await query(db.csv(file)).toArray(),
        await query(db.csv(file, { schema })).toArray(),
      );
    }
    await assertRecovered(t, db);
  });
}

test('a query that suits only the true types runs', async (t) => {
  const query = (await openDb(t)).csv(fileEndingIn('z,007,1.5,0'));
  t.is(await query.where((r) => r.n.startsWith('0')).count(), 1);
});

test('a late fault is the error', async (t) => {
  const sorted = (await openDb(t)).csv(fileEndingIn('z,1')).orderBy('n');
  t.like(await t.throwsAsync(sorted.toArray()), { code: 'BAD_INPUT', line: 150_002 });
});

test('a right guess reads the file once', async (t) => {
  const file = fileEndingIn('z,8,2.5,0');
  let last;
  const onProgress = (progress) => (last = progress);
  await (await openDb(t)).csv(file).orderBy('n').writeCsv(newPath(), { onProgress });
  t.like(last, { bytesRead: statSync(file).size, totalBytes: statSync(file).size });
});
