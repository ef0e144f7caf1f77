// Drops an iterator in the middle of a spilled sort, and prints the stats before and after the
// garbage collector finds it.

import { setTimeout } from 'node:timers/promises';
import { open } from 'spillway';
import { fromWideRows } from '../data.js';

const { options } = JSON.parse(process.argv[2]);

const db = await open(options);

async function readOneRow() {
  const iterator = fromWideRows(db).orderBy('id')[Symbol.asyncIterator]();
  await iterator.next();
  return db.stats();
}

const held = await readOneRow();
for (let tries = 0; tries < 500 && db.stats().activeQueries > 0; tries++) {
  globalThis.gc();
  await setTimeout(10);
}
console.log(JSON.stringify({ held, collected: db.stats() }));
await db.close();
