// Terminates workers in the middle of their sorts, then sorts on the main thread.

import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import { open } from 'spillway';
import { Wide, endlessWideRows, fromWideRows, times } from '../data.js';

const AT_ONCE = 4;

async function sortForever({ options, reportAtRow }) {
  const db = await open(options);
  const rows = endlessWideRows((i) => i === reportAtRow && parentPort.postMessage('sorting'));
  await db.from(rows, Wide).orderBy('id').toArray();
}

async function terminateMany({ workers, options }) {
  let terminated = 0;
  async function terminateOne(n) {
    // Most are stopped as they start; every twentieth has spilled by then.
    const reportAtRow = n % 20 === 0 ? 20_000 : n;
    const worker = new Worker(new URL(import.meta.url), { workerData: { options, reportAtRow } });
    await once(worker, 'message');
    await setTimeout(n % 3);
    await worker.terminate();
    terminated++;
  }
  for (let n = 0; n < workers; n += AT_ONCE) {
    await Promise.all(times(AT_ONCE, (i) => terminateOne(n + i)));
  }
  const db = await open(options);
  const { id } = await fromWideRows(db).orderBy('id').offset(7).first();
  console.log(JSON.stringify({ terminated, id }));
  await db.close();
}

await (isMainThread ? terminateMany(JSON.parse(process.argv[2])) : sortForever(workerData));
