// Runs one workload on one engine, once, and prints its cost as JSON. The other programs start this
// one for each measurement; it is also the one to run under a profiler.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { importAdapter, parseEngine } from './harness/adapters.js';
import { cachedDatabase } from './harness/databases.js';
import { assertInputsExist } from './harness/inputs.js';
import { JOB_OPTIONS, path, readOptions } from './harness/options.js';
import { ENGINES, WORKLOAD_NAMES, workloadFor } from './workloads/index.js';

const options = readOptions({
  engine: { help: ENGINES.join(', '), default: 'spillway' },
  workload: { help: WORKLOAD_NAMES.join(', '), default: 'sort' },
  output: { help: 'CSV file, or new folder for a database, to keep the result in', parse: path },
  database: { help: 'folder of the database to start from (default: the cached one)', parse: path },
  ...JOB_OPTIONS,
});
const workload = workloadFor(options.workload, options);
if (!workload.engines.includes(parseEngine(options.engine).name)) {
  throw new RangeError(`${options.workload} runs only on ${workload.engines.join(', ')}`);
}

const scratch = join(options.data, `output-${process.pid}`);
const job = {
  ...options,
  memory: options.memory ?? workload.memory,
  output: options.output ?? scratch,
  database: options.database ?? (workload.database && cachedDatabase(workload.database, options)),
};
assertInputsExist(workload, job);
// Not recursive: a folder that the user names by mistake must be an error, and not be emptied.
rmSync(job.output, { force: true });

// Imported here so that the import is not timed.
const { version } = await importAdapter(workload.adapters, job.engine);
try {
  console.log(JSON.stringify({ ...(await workload.measure(job)), version: version() }));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
