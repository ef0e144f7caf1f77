import { statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { WIDE_ROWS, Wide, endlessWideRows, fromWideRows, wideRow } from './support/data.js';
import { assertRecovered, assertReleased, openDb } from './support/database.js';
import { filesBeside, newPath } from './support/files.js';

test('progress only rises, and ends at the totals', async (t) => {
  const db = await openDb(t);
  const input = newPath();
  await fromWideRows(db).writeCsv(input);
  const reports = [];
  const onProgress = (report) => reports.push(report);
  await db.csv(input, { schema: Wide }).orderBy('id').writeCsv(newPath(), { onProgress });

  const { size } = statSync(input);
  t.like(reports.at(-1), {
    bytesRead: size,
    totalBytes: size,
    rowsRead: WIDE_ROWS,
    rowsWritten: WIDE_ROWS,
    spilledBytes: db.stats().spilledBytes,
  });
  for (const name of ['bytesRead', 'rowsRead', 'rowsWritten', 'spilledBytes']) {
    const values = reports.map((report) => report[name]);
    const rising = values.toSorted((a, b) => a - b);
    t.deepEqual(values, rising, name);
  }
});

test('the pass that infers types counts in both byte figures', async (t) => {
  const db = await openDb(t);
  const input = newPath();
  await fromWideRows(db, 100).writeCsv(input);
  let last;
  await db.csv(input).toArray({ onProgress: (report) => (last = report) });
  const twice = 2 * statSync(input).size;
  t.like(last, { bytesRead: twice, totalBytes: twice, rowsRead: 100 });
});

test('progress is reported while a query runs, and never after it', async (t) => {
  const db = await openDb(t);
  let [reports, sawRows] = [0, false];
  async function* untilReported() {
    for (let id = 0; !sawRows; id++) yield await setTimeout(1, wideRow(id));
  }
  function onProgress({ rowsRead }) {
    reports++;
    sawRows ||= rowsRead > 0;
  }
  await db.from(untilReported, Wide).orderBy('id').toArray({ onProgress });
  const atTheEnd = reports;
  await setTimeout(500);
  t.is(reports, atTheEnd);
});

test('an error from onProgress ends the query and comes back as it is', async (t) => {
  const db = await openDb(t);
  const [failure, path] = [new Error('the progress bar broke'), newPath()];
  function onProgress() {
    throw failure;
  }
  await t.throwsAsync(db.from(endlessWideRows(), Wide).writeCsv(path, { onProgress }), {
    is: failure,
  });
  t.deepEqual(filesBeside(path), []);
  await assertRecovered(t, db);
});

test('onProgress may close the database', async (t) => {
  const db = await openDb(t);
  const sorted = db.from(endlessWideRows(), Wide).orderBy('id');
  await t.throwsAsync(sorted.toArray({ onProgress: () => db.close() }), { code: 'CLOSED' });
  await db.close();
  assertReleased(t, db);
});
