// Runs one workload on one engine, once, and prints its cost as JSON. The other programs start this
// one for each measurement; it is also the one to run under a profiler.

import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathOf } from './data/table.js';
import { ENGINES, loadEngine } from './engines/index.js';
import { observe } from './harness/observe.js';
import { JOB_OPTIONS, path, readOptions } from './harness/options.js';
import { inputTables, queryFor, TARGETS } from './workloads.js';

const options = readOptions({
  engine: { help: ENGINES.join(', '), default: 'spillway' },
  workload: { help: Object.keys(TARGETS).join(', '), default: 'sort' },
  output: { help: 'file for the result (default: output.csv in the data folder)', parse: path },
  ...JOB_OPTIONS,
});
const { data, memory, threads, output = join(data, 'output.csv') } = options;
const query = queryFor(options.suite, options.workload, options.rows);

// Generating them here would count towards this process's peak memory.
for (const input of inputTables(query).map((table) => pathOf(table, data))) {
  if (!existsSync(input)) throw new Error(`${input} is missing; run.js generates it`);
}
rmSync(output, { force: true });

const engine = await loadEngine(options.engine);
const cost = await observe(() => engine.run({ query, data, output, memory, threads }));
console.log(JSON.stringify({ ...cost, version: engine.version }));
