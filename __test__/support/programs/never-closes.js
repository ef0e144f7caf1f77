// Leaves its database open and a loop half read. There is no top-level await, so only the
// pending sort keeps the process alive.

import { open } from 'spillway';
import { fromWideRows } from '../data.js';

const { output, options } = JSON.parse(process.argv[2]);

open(options).then(async (db) => {
  const sorted = fromWideRows(db).orderBy('id');
  globalThis.halfRead = sorted[Symbol.asyncIterator]();
  await globalThis.halfRead.next();
  console.log(JSON.stringify(await sorted.writeCsv(output)));
});
