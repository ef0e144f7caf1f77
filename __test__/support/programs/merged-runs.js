// Merges many materialized runs, and prints how many rows came back in their right place.

import { open } from 'spillway';
import { Wide, times, wideRow } from '../data.js';

const { runs, runLength, options } = JSON.parse(process.argv[2]);

const db = await open(options);
const inputs = [];
for (let run = 0; run < runs; run++) {
  const rows = times(runLength, (i) => wideRow(i * runs + ((run * 7919) % runs)));
  inputs.push(await db.from(rows, Wide).materialize());
}

let [position, inPlace] = [0, 0];
for await (const { id, text } of db.merge(inputs, 'id')) {
  if (text === wideRow(position).text && id === position) inPlace++;
  position++;
}
for (const input of inputs) await input.close();
console.log(JSON.stringify({ inPlace, stats: db.stats() }));
await db.close();
