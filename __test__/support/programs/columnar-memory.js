// Sorts a Parquet or Arrow file into one of the same format, and prints how far resident memory rose.

import { open } from 'spillway';
import { peakResidentBytes } from '../resident.js';

const { source, write, input, output, options } = JSON.parse(process.argv[2]);

const before = process.memoryUsage.rss();
const db = await open(options);
const { rows } = await db[source](input).orderBy('note')[write](output);
console.log(JSON.stringify({ rows, growth: peakResidentBytes() - before }));
await db.close();
