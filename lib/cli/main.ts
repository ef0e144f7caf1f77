#!/usr/bin/env node

import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { addConvert, addHead } from './commands/convert.js';
import { addDemo } from './commands/demo.js';
import { addCount, addSchema } from './commands/describe.js';
import { addGroup } from './commands/group.js';
import { addJoin } from './commands/join.js';
import { addLoad } from './commands/load.js';
import { addBackup, addCompact, addVerify } from './commands/maintain.js';
import { addQuery } from './commands/query.js';
import { addSort, addTop } from './commands/sort.js';
import { withExplainMode } from './explain.js';
import { complain } from './messages.js';
import { Interrupted } from './session.js';

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;
const LINGER_MS = 500;

const OVERVIEW = `
Files are CSV, NDJSON, Parquet or Arrow, as their extensions say, with or without .gz or .zst.

Examples:
  spillway sort orders.csv --by city,placed:desc --memory 64MiB -o sorted.csv
  spillway join orders.csv customers.csv --on customer=cid -o joined.parquet
  spillway group orders.csv --by city --agg count,sum:amount
  cat events.ndjson.gz | spillway convert - -o events.parquet`;

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

const program = new Command('spillway')
  .description('Sort, join, group, convert and store files of any size, within a memory budget.')
  .version(version)
  .addHelpText('after', OVERVIEW)
  .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, '')) })
  .exitOverride();

const FILE_COMMANDS = [
  addSort,
  addTop,
  addJoin,
  addGroup,
  addCount,
  addConvert,
  addHead,
  addSchema,
];
const DATABASE_COMMANDS = [addLoad, addQuery, addVerify, addBackup, addCompact];
for (const add of [...FILE_COMMANDS, ...DATABASE_COMMANDS, addDemo]) add(program);

// A reader such as `head` closes the pipe once it has what it wants.
process.stdout.on('error', (error) => {
  // By then, a command that saw the error has reported it.
  process.once('exit', () => (process.exitCode ||= report(error)));
});

try {
  await program.parseAsync(withExplainMode(process.argv));
} catch (error) {
  process.exitCode = report(error);
  if (error instanceof Interrupted) {
    // A write that waits for a pipe's reader keeps the process alive, and can hold up `exit` too.
    setTimeout(() => process.kill(process.pid, error.signal), LINGER_MS).unref();
  }
}

/** Tells the user what they do not know already, and gives the exit code. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  if (error instanceof Interrupted) return error.exitCode;
  if (isClosedPipe(error)) return 0;
  complain(error instanceof Error ? error.message : String(error));
  return error instanceof TypeError || error instanceof RangeError ? EXIT_USAGE : EXIT_FAILURE;
}

function isClosedPipe(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (error as NodeJS.ErrnoException).code === 'EPIPE' || isClosedPipe(error.cause);
}
