// Runs one CSV-to-CSV job, and prints how far resident memory rose.

import { readFileSync } from 'node:fs';
import { count, open } from 'spillway';

const { job, input, output, options } = JSON.parse(process.argv[2]);

const JOBS = {
  sort: (rows) => rows.orderBy('key'),
  join: (rows) => rows.join(rows.select('key', 'text'), { on: 'key', suffix: '2' }),
  group: (rows) => rows.groupBy('key').aggregate((r) => ({ n: count(), text: r.text.max() })),
};

// On Linux `maxRSS` starts from the parent's figure, which would drown this one.
function peakResidentBytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\s*(\d+) kB/)[1] * 1024;
}

const before = process.memoryUsage.rss();
const db = await open(options);
const { rows } = await JOBS[job](db.csv(input)).writeCsv(output);
console.log(JSON.stringify({ rows, growth: peakResidentBytes() - before, stats: db.stats() }));
await db.close();
