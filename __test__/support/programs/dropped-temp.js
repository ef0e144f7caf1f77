// Keeps only a query over a temporary table, and then not even that.

import { setTimeout } from 'node:timers/promises';
import { open } from 'spillway';
import { fromWideRows } from '../data.js';

const { options } = JSON.parse(process.argv[2]);

const db = await open(options);

async function collectGarbage(tries, isDone = () => false) {
  while (tries-- > 0 && !isDone()) {
    globalThis.gc();
    await setTimeout(10);
  }
}

const makeQuery = async () => (await fromWideRows(db, 2000).materialize()).select('id');

async function readAfterCollection() {
  const query = await makeQuery();
  await collectGarbage(3);
  return query.count();
}

const rows = await readAfterCollection();
await collectGarbage(500, () => db.stats().memory.used === 0);
console.log(JSON.stringify({ rows, used: db.stats().memory.used }));
await db.close();
