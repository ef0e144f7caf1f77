// Opens a file from a process or a worker, and reports the rows of `items` or the error's code.

import { isMainThread, parentPort, workerData } from 'node:worker_threads';
import { open } from 'spillway';

const { path, options } = isMainThread ? JSON.parse(process.argv[2]) : workerData;

async function countItems() {
  const db = await open(path, options);
  const rows = await (await db.table('items')).count();
  await db.close();
  return rows;
}

const outcome = await countItems().catch((error) => error.code);
if (isMainThread) console.log(JSON.stringify(outcome));
else parentPort.postMessage(outcome);
