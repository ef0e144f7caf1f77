// Runs one job on a database file, and prints its result and how far resident memory rose.

import { open, types } from 'spillway';
import { scramble, times } from '../data.js';
import { peakResidentBytes } from '../resident.js';

const { job, path, input, output, rows, options } = JSON.parse(process.argv[2]);

const schema = { key: types.int(), amount: types.float(), text: types.string() };
const tableIn = (db, indexes = {}) => db.table('rows', schema, { key: 'key', indexes });

const JOBS = {
  load: (table, db) => table.insertMany(db.csv(input)),
  index: async (table, db) => (await tableIn(db, { byText: { on: ['text'] } })).count(),
  sort: async (table) => (await table.orderBy('amount', 'text').writeCsv(output)).rows,
  update: (table) => table.updateWhere((r) => r.key.gte(0), { amount: 0 }),
  async serve(table) {
    for (let start = 0; start < 20_000; start += 50) {
      const keys = times(50, (i) => scramble((start + i) % rows));
      await Promise.all(keys.map((key) => table.update(key, { text: `${table.get(key).text}!` })));
    }
    return table.count();
  },
  async maintain(table, db) {
    await db.verify();
    await db.backup(`${output}.db`);
    await db.compact();
    return table.count();
  },
};

const before = process.memoryUsage.rss();
const db = await open(path, options);
const result = await JOBS[job](await tableIn(db), db);
console.log(JSON.stringify({ result, growth: peakResidentBytes() - before, stats: db.stats() }));
await db.close();
