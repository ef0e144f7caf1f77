// Terminates one writing worker after another on each file, and prints each file's last
// acknowledged step. A worker that cannot open its file fails the program.

import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import { open } from 'spillway';
import { commitForever, lastStep, openLedger } from '../ledger.js';

async function write({ path, options, acknowledged, commitsFirst }) {
  const ledger = await openLedger(await open(path, options));
  if ((await lastStep(ledger)) < acknowledged[0]) throw new Error('a commit was lost');
  if (!commitsFirst) parentPort.postMessage('writing');
  await commitForever(ledger, (step) => {
    Atomics.store(acknowledged, 0, step);
    parentPort.postMessage('committed');
  });
}

async function terminateWriters(path, { workers, options }) {
  const acknowledged = new Int32Array(new SharedArrayBuffer(4));
  for (let n = 0; n < workers; n++) {
    // On a slow machine no commit would otherwise end in time, and there would be none to lose.
    const commitsFirst = n % 5 === 0;
    const worker = new Worker(new URL(import.meta.url), {
      workerData: { path, options, acknowledged, commitsFirst },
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
