// One of several processes on a shared file. Each round adds to a counter and logs its new value.

import { open, types } from 'spillway';
import { paddedText } from '../data.js';

const { path, writer, rounds, options } = JSON.parse(process.argv[2]);

const db = await open(path, options);
const counters = await db.table('counters', { id: types.int(), n: types.int() }, { key: 'id' });
const log = await db.table('log', { n: types.int(), text: types.string() }, { key: 'n' });
const visits = await db.table('visits', { id: types.serial(), writer: types.int() }, { key: 'id' });

const ids = [];
for (let round = 0; round < rounds; round++) {
  await db.transaction(async () => {
    const n = (counters.get(0)?.n ?? 0) + 1;
    await counters.upsert({ id: 0, n });
    await log.insert({ n, text: paddedText(n, 5000) });
  });
  ids.push(await visits.insert({ writer }));
  const { n } = counters.get(0);
  if (log.get(n)?.text !== paddedText(n, 5000)) throw new Error(`entry ${n} is not in the log`);
}
console.log(JSON.stringify(ids));
await db.close();
