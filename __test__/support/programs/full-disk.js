// Under a limit on file size, spills and then exports too much, and prints how each ended.

import { open } from 'spillway';
import { fromWideRows } from '../data.js';

const { output, options } = JSON.parse(process.argv[2]);

const outcome = (work) =>
  work.then(
    () => 'finished',
    (error) => error.code,
  );

const db = await open(options);
const spill = await outcome(fromWideRows(db).orderBy('id').toArray());
const write = await outcome(fromWideRows(db).writeCsv(output));
const afterwards = (await fromWideRows(db, 10).orderBy('id').toArray()).length;
console.log(JSON.stringify({ spill, write, afterwards, used: db.stats().memory.used }));
await db.close();
