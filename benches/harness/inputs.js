// What a workload reads is made before its process starts, so that it costs that process nothing.

import { createReadStream, existsSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { ensureFile, pathOf } from '../data/table.js';
import { parseEngine } from './adapters.js';
import { ensureDatabase, filesOf } from './databases.js';

/**
 * Makes whatever is missing, and reads it all through, so that every contender finds it in the
 * page cache. `rebuild` names the engines whose databases count as missing.
 */
export async function prepareInputs({ files = [], database: recipe }, job, rebuild = []) {
  const paths = [];
  for (const table of files) paths.push(await ensureFile(table, job.data));
  if (recipe) {
    const stale = rebuild.includes(parseEngine(job.engine).name);
    paths.push(...filesOf(await ensureDatabase(recipe, job, { rebuild: stale })));
  }
  for (const path of paths) {
    await finished(createReadStream(path, { highWaterMark: 1 << 20 }).resume());
  }
}

export function assertInputsExist({ files = [] }, { data, database }) {
  for (const path of [...files.map((table) => pathOf(table, data)), database]) {
    if (path && !existsSync(path)) throw new Error(`${path} is missing; run.js makes it`);
  }
}
