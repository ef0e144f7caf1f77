// How requests reach a store.

import { setImmediate } from 'node:timers/promises';

export const CLIENTS = 64;

/** Each client takes the next request once its last one has been answered. */
export async function fromClients(clients, requests, send) {
  const queue = requests.values();
  const client = async () => {
    for (const request of queue) await send(request);
  };
  await Promise.all(Array.from({ length: clients }, client));
}

/**
 * Serves a few requests in each turn of the event loop, as a server would. In a single turn, a
 * synchronous engine's longest stall would be only the length of the benchmark.
 */
export async function inTurns(requests, perTurn, serve) {
  for (let start = 0; start < requests.length; start += perTurn) {
    await serve(requests.slice(start, start + perTurn));
    await setImmediate();
  }
}
