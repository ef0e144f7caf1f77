// What one piece of work costs the process that does it.

import { readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const TICK_MS = 2;
const RESET_PEAK = '5';

/**
 * @typedef {object} Cost
 * @property {number} seconds
 * @property {number} peakBytes Resident memory, which includes any file that an engine maps.
 * @property {number} growthBytes The peak, less the level just before the work.
 * @property {number} stallMs The longest gap between two ticks of a timer, so at least `TICK_MS`.
 */

/** @returns {Promise<Cost>} */
export async function observe(work) {
  const residentBefore = process.memoryUsage.rss();
  const stopWatching = watchEventLoop();
  const start = performance.now();
  await work();
  const seconds = (performance.now() - start) / 1000;
  const stallMs = stopWatching();
  const peakBytes = peakResidentBytes();
  return { seconds, peakBytes, growthBytes: peakBytes - residentBefore, stallMs };
}

/** Keeps the making of a workload's input out of its cost: both the garbage and the peak. */
export function forgetPreparation() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  if (process.platform === 'linux') writeFileSync('/proc/self/clear_refs', RESET_PEAK);
}

/** Node's `monitorEventLoopDelay` would miss a stall at the very start or end of the work. */
function watchEventLoop() {
  let previous = performance.now();
  let longest = 0;
  const tick = () => {
    const now = performance.now();
    longest = Math.max(longest, now - previous);
    previous = now;
  };
  const timer = setInterval(tick, TICK_MS).unref();
  return () => {
    clearInterval(timer);
    tick();
    return longest;
  };
}

function peakResidentBytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  // On Linux a child inherits `maxRSS` from its parent; this figure starts afresh.
  return /VmHWM:\s*(\d+) kB/.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024;
}
