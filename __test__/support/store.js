// Database files for tests, and the checks on what they hold.

import { open, types } from 'spillway';
import { SMALLEST_BUDGET } from './database.js';
import { newPath } from './files.js';

export const OPTIONS = { memory: SMALLEST_BUDGET, threads: 2 };

export const newDbPath = () => newPath('data.db');

/** Opens a file at the smallest budget, to be closed when the test ends. */
export async function openFile(t, path = newDbPath(), options = {}) {
  const db = await open(path, { ...OPTIONS, ...options });
  t.teardown(() => db.close());
  return db;
}

export const Item = { id: types.int(), name: types.string(), size: types.int32().nullable() };

export const item = (id) => ({ id, name: `item ${id}`, size: id % 10 });

export const itemsIn = (db) =>
  db.table('items', Item, { key: 'id', indexes: { bySize: { on: ['size'] } } });

/** A new file with the table `items`, which holds the rows `ids`. */
export async function openItems(t, ids = [], options = {}) {
  const path = newDbPath();
  const db = await openFile(t, path, options);
  const items = await itemsIn(db);
  await items.insertMany(ids.map(item));
  return { path, db, items };
}

export const idsOf = async (query) => (await query.toArray()).map((row) => row.id);

/** No query and no snapshot is left, and no memory is held but the caches. */
export function assertIdle(t, db) {
  const { memory, activeQueries, oldestSnapshotMs } = db.stats();
  t.deepEqual(
    { held: memory.used - memory.cached, activeQueries, oldestSnapshotMs },
    { held: 0, activeQueries: 0, oldestSnapshotMs: 0 },
  );
  t.true(memory.peak <= memory.budget, `a peak of ${memory.peak} bytes`);
}

/** For a mistake that may be reported at the call or by its promise. */
export async function assertWrongUse(t, call, message) {
  const error = await t.throwsAsync(async () => call(), { message }, String(call));
  t.true(error instanceof TypeError || error instanceof RangeError, `${call}\n${error.stack}`);
}

/** A promise that the test settles, to hold one task still while another runs. */
export function gate() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return { released, release };
}

/** Starts a transaction that runs `first`, then sits idle until `finish(last)` is called. */
export async function idleTransaction(db, first) {
  const [started, resumed] = [gate(), gate()];
  const settled = db.transaction(async (tx) => {
    await first();
    started.release(tx);
    return (await resumed.released)?.();
  });
  const tx = await Promise.race([started.released, settled]);
  function finish(last) {
    resumed.release(last);
    return settled;
  }
  return { tx, finish };
}
