import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const PROGRAM = join(import.meta.dirname, '../measure.js');

/**
 * Runs measure.js with these options, and throws if it fails.
 * @returns {import('../workloads/index.js').Measurement & { version: string }}
 */
export function measureInFreshProcess(options) {
  const flags = Object.entries(options)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name}=${value}`);
  const stdio = ['ignore', 'pipe', 'inherit'];
  return JSON.parse(execFileSync(process.execPath, [PROGRAM, ...flags], { stdio }));
}
