// Terminates one writing worker after another on each file, and prints each file's last
// acknowledged step. A worker that cannot open its file fails the program.

import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import { open } from 'spillway';
import { commitForever, lastStep, openLedger } from '../ledger.js';

async function write({ path, options, acknowledged }) {
  const ledger = await openLedger(await open(path, options));
  if ((await lastStep(ledger)) < acknowledged[0]) throw new Error('a commit was lost');
  parentPort.postMessage('writing');
  await commitForever(ledger, (step) => Atomics.store(acknowledged, 0, step));
}

async function terminateWriters(path, { workers, options }) {
  const acknowledged = new Int32Array(new SharedArrayBuffer(4));
  for (let n = 0; n < workers; n++) {
    const worker = new Worker(new URL(import.meta.url), {
      workerData: { path, options, acknowledged },
    });
    await once(worker, 'message');
    await setTimeout(n % 10);
    await worker.terminate();
  }
  return acknowledged[0];
}

if (isMainThread) {
  const input = JSON.parse(process.argv[2]);
  console.log(
    JSON.stringify(await Promise.all(input.paths.map((path) => terminateWriters(path, input)))),
  );
} else {
  await write(workerData);
}
