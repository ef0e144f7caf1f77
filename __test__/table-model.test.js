// Random histories of tables, against a plain Map. A failure prints its seed and its last steps.
// SPILLWAY_SEED gives other histories.

import test from 'ava';
import { KINDS } from './support/random-rows.js';
import { TableRun } from './support/table-run.js';

let seed = 1000 * Number(process.env.SPILLWAY_SEED ?? 0);

function modelTest(title, steps, shape) {
  const own = seed++;
  test.serial(title, (t) => new TableRun(t, own, shape).run(steps));
}

KINDS.forEach((kind, i) => {
  const indexed = KINDS[(i + 5) % KINDS.length];
  const shape = { key: [kind], indexed, rows: 300, padding: i % 2 ? [0, 6000] : undefined };
  modelTest(`a key of ${kind} and an index of ${indexed}`, 45, shape);
});

for (const key of [
  [],
  ['serial'],
  ['string', 'serial'],
  ['string', 'bytes'],
  ['boolean', 'float', 'decimal'],
]) {
  const shape = { key, indexed: 'string', rows: 400, padding: [0, 4000] };
  modelTest(`the key [${key}]`, 90, shape);
}

modelTest('pages full of narrow rows', 60, { key: ['int'], indexed: 'int32', rows: 12_000 });

modelTest('a deep tree of wide rows', 60, {
  key: ['int32', 'int'],
  indexed: 'float',
  rows: 3500,
  padding: [1000, 20_000],
});

modelTest('a deep tree with no key', 45, {
  key: [],
  indexed: 'timestamp',
  rows: 2000,
  padding: [10_000, 20_000],
});

modelTest('long keys, and an index of many pages', 45, {
  key: ['longString'],
  indexed: 'longString',
  rows: 3000,
});
