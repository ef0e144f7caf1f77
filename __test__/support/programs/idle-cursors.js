// Drops a cursor and a table's blocks for the garbage collector to find. Then it ends with other
// cursors open, which must not keep it alive.

import { setTimeout } from 'node:timers/promises';
import { open } from 'spillway';
import { Wide, endlessWideRows, fromWideRows } from '../data.js';

const { options } = JSON.parse(process.argv[2]);

const db = await open(options);
const table = await db.table('wide', Wide, { key: 'id' });
await table.insertMany(fromWideRows(db, 2000));

async function openAndDrop() {
  await (await table.cursor()).next();
  await table.blocks({ pages: 1 }).next();
  return db.stats();
}

const held = await openAndDrop();
for (let tries = 0; tries < 500 && db.stats().activeQueries > 0; tries++) {
  globalThis.gc();
  await setTimeout(10);
}
const collected = db.stats();

const endless = db.from(() => endlessWideRows(), Wide);
const mapped = endless.map((row) => row, Wide);
const rare = endless.filter(({ id }) => id % 50 === 0).map((row) => row, Wide);
globalThis.cursors = await Promise.all(
  [table, endless, mapped, rare].map((query) => query.cursor()),
);
for (const cursor of globalThis.cursors) await cursor.next();
console.log(JSON.stringify({ held, collected, idle: db.stats().activeQueries }));
