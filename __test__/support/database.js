// Databases for tests, and the checks on what they hold.

import { readdirSync } from 'node:fs';
import { open, types } from 'spillway';
import { MiB } from './data.js';
import { newFolder, openFilesIn } from './files.js';

export const SMALLEST_BUDGET = 16 * MiB;

const spillFolders = new WeakMap();

/** Opens a database at the smallest budget, to be closed when the test ends. */
export async function openDb(t, { path, ...options } = {}) {
  const tempDir = newFolder();
  const settings = { memory: SMALLEST_BUDGET, threads: 2, tempDir, ...options };
  const db = await (path ? open(path, settings) : open(settings));
  spillFolders.set(db, tempDir);
  t.teardown(() => db.close());
  return db;
}

/** A query of one column, `v`. */
export function fromValues(db, values, type) {
  const rows = values.map((v) => ({ v }));
  return db.from(rows, { v: type });
}

export async function valuesOf(query, column = 'v') {
  return (await query.toArray()).map((row) => row[column]);
}

export function assertWithinBudget(t, db) {
  const { peak, budget } = db.stats().memory;
  t.true(peak > 0 && peak <= budget, `a peak of ${peak} bytes in a budget of ${budget}`);
}

export function assertSpilled(t, db) {
  t.true(db.stats().spilledBytes > 0, 'the work should have spilled');
  assertWithinBudget(t, db);
}

export function assertReleased(t, db) {
  t.like(db.stats(), { memory: { used: 0 }, activeQueries: 0 });
  assertNoSpillFiles(t, db);
}

export function assertNoSpillFiles(t, db) {
  const folder = spillFolders.get(db);
  t.deepEqual(readdirSync(folder), []);
  if (process.platform === 'linux') t.deepEqual(openFilesIn(folder), []);
}

/** After a failure: nothing is still held, and the next query runs. */
export async function assertRecovered(t, db) {
  assertReleased(t, db);
  t.deepEqual(await valuesOf(fromValues(db, [2, 3, 1], types.int()).orderBy('v')), [1, 2, 3]);
}
