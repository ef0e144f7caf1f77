// Random plans over random schemas, against the oracle. A failure prints its seed and its plan.

import test from 'ava';
import { assertRows, assertRowsInAnyOrder } from './support/compare.js';
import { Random, times } from './support/data.js';
import { assertReleased, assertSpilled, openDb } from './support/database.js';
import { RandomPlans } from './support/random-plans.js';

const ROW_STEPS = ['where', 'where', 'derive', 'derive', 'select', 'omit', 'rename'];
const STEPS = [...ROW_STEPS, 'orderBy', 'limit', 'offset', 'join', 'join', 'aggregate'];

async function checkPlan(t, db, seed, size, chooseSteps) {
  const random = new Random(seed);
  const plan = new RandomPlans(db, random, size).plan(chooseSteps(random));
  const label = `seed ${seed}: ${plan.text}`;
  const [rows, count] = await Promise.all([plan.query.toArray(), plan.query.count()]).catch(
    (error) => t.fail(`${label}\n${error.stack}`),
  );
  (plan.ordered ? assertRows : assertRowsInAnyOrder)(t, rows, plan.rows, label);
  t.is(count, plan.rows.length, label);
}

const anySteps = (random) => times(random.between(1, 7), () => random.pick(STEPS));

for (const threads of [1, 2, 3, 4]) {
  const seeds = (length) => times(length, (i) => threads * 10_000 + i);

  test.serial(`tiny inputs, threads: ${threads}`, async (t) => {
    const db = await openDb(t, { threads });
    for (const seed of seeds(300)) await checkPlan(t, db, seed, { rows: [0, 40] }, anySteps);
    assertReleased(t, db);
  });

  test.serial(`inputs of many batches, threads: ${threads}`, async (t) => {
    const db = await openDb(t, { threads });
    for (const seed of seeds(15)) await checkPlan(t, db, seed, { rows: [2000, 9000] }, anySteps);
    assertReleased(t, db);
  });

  test.serial(`inputs larger than the budget, threads: ${threads}`, async (t) => {
    const db = await openDb(t, { threads });
    const size = { rows: [5000, 7000], padding: 4000 };
    const holdingSteps = (random) => [
      'derive',
      ...random.some(['orderBy', 'join', 'aggregate', 'offset']),
      ...random.some(ROW_STEPS, 2),
    ];
    for (const seed of seeds(5)) await checkPlan(t, db, seed, size, holdingSteps);
    assertSpilled(t, db);
    assertReleased(t, db);
  });
}
