// Random histories of large lists, against a plain Map. A failure prints its seed and its last
// steps. SPILLWAY_SEED gives other histories.

import test from 'ava';
import { ListRun } from './support/list-run.js';
import { KINDS } from './support/random-rows.js';

let seed = 1000 * Number(process.env.SPILLWAY_SEED ?? 0);

function modelTest(title, steps, shape) {
  const own = seed++;
  test.serial(title, (t) => new ListRun(t, own, shape).run(steps));
}

KINDS.forEach((kind, i) => {
  const owner = KINDS[(i + 3) % KINDS.length];
  modelTest(`values of ${kind}, owned by ${owner}`, 30, { owner, owners: 4, key: kind, rows: 200 });
});

for (const key of [['timestamp'], ['serial'], ['string', 'int32']]) {
  const shape = { owner: 'string', owners: 5, key, rows: 500, padding: [0, 4000] };
  modelTest(`elements keyed by [${key}]`, 45, shape);
}

modelTest('long lists', 45, { owner: 'int', owners: 2, key: 'int', rows: 15_000 });

modelTest('many short lists', 30, { owner: 'string', owners: 3000, key: ['int'], rows: 9000 });

modelTest('a deep tree of wide elements', 60, {
  owner: 'int32',
  owners: 8,
  key: ['float'],
  rows: 3500,
  padding: [1000, 20_000],
});
