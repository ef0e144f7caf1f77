// Runs one CSV-to-CSV job, and prints how far resident memory rose.

import { count, open } from 'spillway';
import { peakResidentBytes } from '../resident.js';

const { job, input, output, options } = JSON.parse(process.argv[2]);

const JOBS = {
  sort: (rows) => rows.orderBy('key'),
  join: (rows) => rows.join(rows.select('key', 'text'), { on: 'key', suffix: '2' }),
  group: (rows) => rows.groupBy('key').aggregate((r) => ({ n: count(), text: r.text.max() })),
};

const before = process.memoryUsage.rss();
const db = await open(options);
const { rows } = await JOBS[job](db.csv(input)).writeCsv(output);
console.log(JSON.stringify({ rows, growth: peakResidentBytes() - before, stats: db.stats() }));
await db.close();
