// A database is a folder, since most engines keep more than one file. Those that workloads start
// from are built once, untimed, and kept in the data folder.

import {
  closeSync,
  copyFileSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { parseEngine } from './adapters.js';

/**
 * @typedef {object} Recipe
 * @property {string} name Differs whenever the contents do.
 * @property {(job: import('../workloads/index.js').Job) => Promise<void>} build Fills the job's
 *   `database`, which is empty.
 */

/** Several workloads share a database, and one rebuild serves them all. */
const builtByThisProcess = new Set();

export function cachedDatabase(recipe, { engine, data }) {
  return join(data, 'databases', parseEngine(engine).name, recipe.name);
}

/** Resolves to the cached database's folder, after building it if need be. */
export async function ensureDatabase(recipe, job, { rebuild }) {
  const folder = cachedDatabase(recipe, job);
  if (rebuild && !builtByThisProcess.has(folder)) remove(folder);
  if (!existsSync(folder)) {
    console.error(`building ${folder}`);
    // An interrupted build must not leave a database that the next run takes for complete.
    const database = createDatabase(`${folder}.partial`);
    await recipe.build({ ...job, database });
    renameSync(database, folder);
    builtByThisProcess.add(folder);
  }
  return folder;
}

/** Makes `folder` an empty database, or a copy of `original`, and returns it. */
export function createDatabase(folder, original) {
  remove(folder);
  mkdirSync(folder, { recursive: true });
  for (const name of original ? readdirSync(original) : []) {
    copyFileSync(join(original, name), join(folder, name));
    // Or else the engine's first sync would pay for writing the whole copy.
    sync(join(folder, name));
  }
  return folder;
}

export function filesOf(database) {
  return readdirSync(database).map((name) => join(database, name));
}

export function sizeOf(database) {
  return filesOf(database).reduce((bytes, file) => bytes + statSync(file).size, 0);
}

export function remove(path) {
  rmSync(path, { recursive: true, force: true });
}

function sync(file) {
  const descriptor = openSync(file, 'r+');
  fsyncSync(descriptor);
  closeSync(descriptor);
}
