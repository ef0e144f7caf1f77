// Sorts far more than the budget, and prints how many rows came back in their right place.

import { open } from 'spillway';
import { Wide, generate, paddedText } from '../data.js';

const { length, rowBytes, options } = JSON.parse(process.argv[2]);

const text = paddedText(0, rowBytes);
const rows = generate(length, (i) => ({ id: (i * 7919) % length, text }));

const db = await open(options);
let [position, inPlace] = [0, 0];
for await (const row of db.from(rows, Wide).orderBy('id')) {
  if (row.id === position++ && row.text === text) inPlace++;
}
console.log(JSON.stringify({ inPlace, stats: db.stats() }));
await db.close();
