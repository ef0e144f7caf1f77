// Runs the command line in a child process.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export const lines = (...rows) => rows.map((row) => `${row}\n`).join('');

export function start(args, nodeFlags = []) {
  const child = spawn(process.execPath, [...nodeFlags, MAIN, ...args]);
  const exited = Promise.all([once(child, 'close'), text(child.stderr)]);
  return { child, outcome: exited.then(([[code], stderr]) => ({ code, stderr })) };
}

export async function spillway(args, input) {
  const { child, outcome } = start(args);
  child.stdin.end(input);
  return { stdout: await text(child.stdout), ...(await outcome) };
}

/** Runs a command that takes its standard output and error for a terminal. */
export async function onTerminal(args) {
  const pretend = 'data:text/javascript,process.stdout.isTTY = process.stderr.isTTY = true';
  const { child, outcome } = start(args, ['--import', pretend]);
  return { stdout: await text(child.stdout), ...(await outcome) };
}

export async function assertPrints(t, args, expected, input) {
  t.deepEqual(await spillway(args, input), { code: 0, stderr: '', stdout: lines(...expected) });
}

/** Joins and groups give their rows in no set order. */
export async function assertPrintsInAnyOrder(t, args, [header, ...rows]) {
  const { stdout, ...outcome } = await spillway(args);
  const [actualHeader, ...actualRows] = stdout.trimEnd().split('\n');
  t.deepEqual(outcome, { code: 0, stderr: '' });
  t.deepEqual([actualHeader, actualRows.sort()], [header, rows.sort()]);
}

export async function assertRefuses(t, args, message, exitCode = 1) {
  const { code, stdout, stderr } = await spillway(args);
  t.deepEqual({ code, stdout }, { code: exitCode, stdout: '' });
  t.regex(stderr, /^spillway: .*\n$/);
  t.regex(stderr, message);
}
