import { formatMebibytes, formatSeconds, formatStall } from './markdown.js';
import { bytes } from './options.js';

const ALLOWED_OVER_BUDGET = bytes('16MiB');

/** The cells that report a cost against its budget. Going over makes the process exit with 1. */
export function judgeMemory({ seconds, growthBytes, stallMs }, memory) {
  const allowedBytes = bytes(memory) + ALLOWED_OVER_BUDGET;
  const kept = growthBytes <= allowedBytes;
  if (!kept) process.exitCode = 1;
  return {
    budget: memory,
    time: formatSeconds(seconds),
    growth: formatMebibytes(growthBytes),
    allowed: `${formatMebibytes(allowedBytes)}, ${kept ? 'kept' : 'EXCEEDED'}`,
    'longest stall': formatStall(stallMs),
  };
}
