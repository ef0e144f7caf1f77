// The libraries allocate for themselves, so these ask the operating system.

import test from 'ava';
import { runProgram } from './support/child.js';
import { FORMATS, openDuck } from './support/columnar.js';
import { MiB } from './support/data.js';
import { openDb } from './support/database.js';
import { newFolder, newPath } from './support/files.js';

const ROWS = 1e6;
const ALLOWANCE = 16 * MiB;
const inputs = {};

// DuckDB's pages are large, and so are the row groups that a large budget writes.
test.serial('the inputs are written', async (t) => {
  const [db, duck] = [await openDb(t, { memory: '1GiB' }), await openDuck(t)];
  const sql = `SELECT range AS id, range / 4 AS amount, 'city ' || range % 2000 AS city,
    hash(range)::VARCHAR AS note, repeat('a', range % 20) || range AS more FROM range(${ROWS})`;
  inputs.duck = await duck.write(sql);
  inputs.parquet = await FORMATS.Parquet.write(db.parquet(inputs.duck));
  inputs.arrow = await FORMATS['an Arrow file'].write(db.parquet(inputs.duck));
  t.is(await db.arrow(inputs.arrow).count(), ROWS);
});

for (const [name, source, write] of [
  ['duck', 'parquet', 'writeParquet'],
  ['parquet', 'parquet', 'writeParquet'],
  ['arrow', 'arrow', 'writeArrow'],
]) {
  for (const budget of [16, 64]) {
    test.serial(`sorting the ${name} file grows by at most ${budget} + 16 MiB`, async (t) => {
      const options = { memory: budget * MiB, threads: 4, tempDir: newFolder() };
      const job = { source, write, input: inputs[name], output: newPath(), options };
      const { rows, growth } = await runProgram('columnar-memory.js', job);
      t.is(rows, ROWS);
      t.true(growth <= options.memory + ALLOWANCE, `grew by ${growth / MiB} MiB`);
    });
  }
}
