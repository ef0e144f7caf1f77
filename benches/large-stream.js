// Pipes gzipped NDJSON through the command line's sort into Parquet, and fails unless the result is
// right and the process stayed within its memory. The data folder needs room for about four times
// the NDJSON.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { ensureFile } from './data/table.js';
import { connect, literal } from './engines/duckdb.js';
import { judgeMemory } from './harness/budget.js';
import { formatCount, formatGigabytes, formatSeconds, markdownTable } from './harness/markdown.js';
import { bytes, MACHINE_OPTIONS, readOptions, validSize } from './harness/options.js';
import { assertStablySorted, fingerprint } from './harness/sort-check.js';
import { queryFor } from './workloads/queries.js';

const APPROXIMATE_LINE_BYTES = 142;
const COMMAND_LINE = join(import.meta.dirname, 'harness/observed-cli.js');

const { size, memory, threads, data } = readOptions({
  size: { help: 'of the NDJSON, before it is gzipped', default: '5GB', parse: bytes },
  memory: { help: 'the budget', default: '64MiB', parse: validSize },
  ...MACHINE_OPTIONS,
});
const rows = Math.ceil(size / APPROXIMATE_LINE_BYTES);
const query = queryFor('sort', { suite: 'ties', rows });
const [parquet, csv] = ['parquet', 'csv'].map((end) => join(data, `large-stream-output.${end}`));

const input = await ensureFile({ ...query.from, format: 'ndjson.gz' }, data);
console.error(`sorting ${input} in ${memory}`);
const cost = await sort();

console.error(`checking, after ${formatSeconds(cost.seconds)}`);
await convertWithDuckDb();
const expected = await fingerprint(await ensureFile(query.from, data), query.from.columns);
await assertStablySorted(csv, query, expected);
for (const output of [parquet, csv]) rmSync(output);

const sizes = `${formatGigabytes(size)}, ${formatGigabytes(statSync(input).size)} gzipped`;
console.log(`${formatCount(rows)} rows (${sizes}), sorted correctly and stably.`);
console.log(`\n${markdownTable([judgeMemory(cost, memory)])}`);

async function sort() {
  const keys = query.orderBy.map((key) => `${key.column}:${key.descending ? 'desc' : 'asc'}`);
  const command = ['sort', '-', '--format', 'ndjson', '--by', keys.join(), '-o', parquet];
  const resources = ['--memory', memory, '--threads', String(threads), '--temp-dir', data];
  const child = spawn(process.execPath, [COMMAND_LINE, ...command, ...resources, '--quiet'], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const [[exitCode], report] = await Promise.all([
    once(child, 'close'),
    json(child.stdout),
    pipeline(createReadStream(input), child.stdin),
  ]);
  if (exitCode !== 0) throw new Error(`the sort exited with ${exitCode}`);
  return report;
}

async function convertWithDuckDb() {
  const { connection, close } = await connect({ threads });
  await connection.run(`COPY (FROM read_parquet(${literal(parquet)})) TO ${literal(csv)} (HEADER)`);
  close();
}
