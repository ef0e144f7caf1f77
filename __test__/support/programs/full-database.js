// Under a limit on file size, writes too much in each way, and prints how each ended.

import { open } from 'spillway';
import { Wide, times, wideRow, wideRows } from '../data.js';

const { path, backup, options } = JSON.parse(process.argv[2]);

const outcome = (work) =>
  work.then(
    () => 'finished',
    (error) => error.code,
  );

const db = await open(path, options);
const table = await db.table('wide', Wide, { key: 'id' });
await table.insert(wideRow(0));
const bulk = await outcome(table.upsertMany(wideRows()));
const transaction = await outcome(
  db.transaction(async () => {
    for (let n = 0; n < 100; n++) await table.upsertMany(times(200, (i) => wideRow(200 * n + i)));
  }),
);
const afterwards = await table.count();

let [acknowledged, small] = [1, 'finished'];
while (small === 'finished') {
  small = await outcome(table.insertMany(times(50, (i) => wideRow(acknowledged + i))));
  if (small === 'finished') acknowledged += 50;
}
const readable = await table.count();
const verify = await outcome(db.verify());
await db.close();

const larger = await open(backup.of, { ...options, readOnly: true });
const copy = await outcome(larger.backup(backup.to));
await larger.close();
console.log(
  JSON.stringify({ bulk, transaction, afterwards, small, acknowledged, readable, verify, copy }),
);
