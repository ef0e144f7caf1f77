// Random plans over random schemas, against the oracle. A failure prints its seed and its plan.

import test from 'ava';
import { assertRows, assertRowsClose, assertRowsInAnyOrder } from './support/compare.js';
import { Random, times } from './support/data.js';
import { assertNoSpillFiles, assertSpilled, openDb } from './support/database.js';
import { RandomPlans } from './support/random-plans.js';
import { assertIdle, newDbPath } from './support/store.js';

const FIRST_SEED = 1e5 * Number(process.env.SPILLWAY_SEED ?? 0);

const ROW_STEPS = ['where', 'where', 'derive', 'derive', 'select', 'omit', 'rename', 'explode'];
const SCRIPT_STEPS = ['filter', 'map', 'flatMap', 'transform'];
const GROUPING_STEPS = ['aggregate', 'aggregate', 'distinct', 'distinctBy', 'top'];
const SORTING_STEPS = ['orderBy', 'offset', 'merge'];
const HOLDING_STEPS = [...GROUPING_STEPS, ...SORTING_STEPS, 'join', 'join', 'join', 'materialize'];
const STEPS = [...ROW_STEPS, ...SCRIPT_STEPS, ...HOLDING_STEPS, 'join', 'limit', 'concat'];

async function checkPlan(t, db, seed, size, chooseSteps) {
  const random = new Random(seed);
  const plans = new RandomPlans(db, random, size);
  const steps = [...chooseSteps(random), ...(random.oneIn(6) ? ['statistics'] : [])];
  const plan = await plans.plan(steps).catch((error) => t.fail(`seed ${seed}: ${error.message}`));
  const label = `seed ${seed}: ${plan.text}`;
  const [rows, count] = await Promise.all([plan.query.toArray(), plan.query.count()]).catch(
    (error) => t.fail(`${label}\n${error.stack}`),
  );
  const assertExact = plan.ordered ? assertRows : assertRowsInAnyOrder;
  (plan.approximate ? assertRowsClose : assertExact)(t, rows, plan.rows, label);
  t.is(count, plan.rows.length, label);
  await plans.close();
  assertIdle(t, db);
}

const anySteps = (random) => times(random.between(1, 7), () => random.pick(STEPS));

const holdingSteps = (random) => [
  'derive',
  ...random.some(HOLDING_STEPS, 3),
  ...random.some([...ROW_STEPS, ...SCRIPT_STEPS], 2),
];

for (const threads of [1, 2, 3, 4]) {
  async function checkPlans(t, length, size, chooseSteps) {
    const db = await openDb(t, { path: newDbPath(), threads });
    for (let i = 0; i < length; i++) {
      await checkPlan(t, db, FIRST_SEED + threads * 10_000 + i, size, chooseSteps);
    }
    assertNoSpillFiles(t, db);
    return db;
  }

  test.serial(`tiny inputs, threads: ${threads}`, async (t) => {
    await checkPlans(t, 300, { rows: [0, 40] }, anySteps);
  });

  test.serial(`inputs of many batches, threads: ${threads}`, async (t) => {
    await checkPlans(t, 15, { rows: [2000, 9000] }, anySteps);
  });

  test.serial(`inputs larger than the budget, threads: ${threads}`, async (t) => {
    assertSpilled(t, await checkPlans(t, 5, { rows: [5000, 7000], padding: 4000 }, holdingSteps));
  });
}
