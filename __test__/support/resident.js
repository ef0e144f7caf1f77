// Child programs import this, so it must not import ava.

import { readFileSync } from 'node:fs';

// On Linux `maxRSS` starts from the parent's figure, which would drown this one.
export function peakResidentBytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\s*(\d+) kB/)[1] * 1024;
}
