// Runs many small queries, and prints resident memory after each fifth of them.

import { setImmediate } from 'node:timers/promises';
import { open, types } from 'spillway';
import { times } from '../data.js';

const { queries, options } = JSON.parse(process.argv[2]);
const AT_ONCE = 10;

const db = await open(options);
const source = db.from([{ v: 1 }, { v: 2 }, { v: 3 }], { v: types.int() });
const above = (n) => source.where((r) => r.v.gt(n)).toArray();

const resident = [];
let rows = 0;
for (let done = AT_ONCE; done <= queries; done += AT_ONCE) {
  rows += (await Promise.all(times(AT_ONCE, (i) => above(-done - i)))).flat().length;
  if (done % (queries / 5) === 0) {
    globalThis.gc();
    await setImmediate(); // Native finalizers run on the turn after a collection.
    resident.push(process.memoryUsage.rss());
  }
}
console.log(JSON.stringify({ rows, resident }));
await db.close();
