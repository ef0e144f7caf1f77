// Runs the scripts of `programs/`, for what can only be seen from outside a process.

import { execFile, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const programPath = (name) => fileURLToPath(new URL(`programs/${name}`, import.meta.url));

/** For a program that runs until the test stops it. */
export function startProgram(name, input) {
  const args = [programPath(name), JSON.stringify(input)];
  return spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
}

/**
 * Gives the program `input` as JSON, and resolves to the JSON that it prints. Rejects if it
 * crashes or hangs. `ulimit` holds arguments for the shell command of that name.
 */
export async function runProgram(name, input = {}, { ulimit, env } = {}) {
  const node = [process.execPath, '--expose-gc', programPath(name), JSON.stringify(input)];
  const [command, ...args] = ulimit
    ? ['sh', '-c', `ulimit ${ulimit} && exec "$@"`, 'sh', ...node]
    : node;
  const { stdout } = await promisify(execFile)(command, args, {
    env: { ...process.env, ...env },
    timeout: 120_000,
  });
  return JSON.parse(stdout);
}
