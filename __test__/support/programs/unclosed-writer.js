// Starts writes, awaits none of them and never closes, so only they keep the process alive.

import { open, types } from 'spillway';
import { generate } from '../data.js';

const { path, options } = JSON.parse(process.argv[2]);

open(path, options).then(async (db) => {
  const table = await db.table('numbers', { id: types.int() }, { key: 'id' });
  table.insertMany(generate(1000, (id) => ({ id })));
  table.insert({ id: 1000 });
  db.transaction(() => table.insert({ id: 1001 }));
  console.log('{}');
});
