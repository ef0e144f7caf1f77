// Joins that do not fit the smallest budget.

import test from 'ava';
import { count, types } from 'spillway';
import { assertRowsInAnyOrder, assertStreams } from './support/compare.js';
import { WIDE_ROWS, fromWideRows, generate, paddedText, times, wideRow } from './support/data.js';
import { assertSpilled, assertWithinBudget, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';
import { customers, orders } from './support/shop.js';

for (const kind of oracle.JOIN_KINDS) {
  test.serial(`${kind}: two large files`, async (t) => {
    const db = await openDb(t);
    // A semi or anti join holds only the keys of its right side, so those must be large.
    const keysOnly = kind === 'semi' || kind === 'anti';
    const options = { on: keysOnly ? { note: 'name' } : { customer: 'cid' }, kind };
    const rows = await orders.read(db).join(customers.read(db), options).toArray();
    assertRowsInAnyOrder(t, rows, oracle.join(orders, customers, options));
    assertSpilled(t, db);
  });
}

const Keyed = { key: types.int32(), n: types.int32() };

/** Counts the times that each number below `length` comes from `numberOf`, as a set of counts. */
async function timesSeen(query, length, numberOf) {
  const seen = new Uint8Array(length);
  for await (const batch of query.batches()) for (const row of batch) seen[numberOf(row)]++;
  return seen.reduce((counts, n) => counts.add(n), new Set());
}

test.serial('a semi join of 2M rows a side on 40 keys gives each left row once', async (t) => {
  const db = await openDb(t);
  const side = db.from(() => generate(2e6, (n) => ({ key: n % 40, n })), Keyed);
  const query = side.join(side, { on: 'key', kind: 'semi' });
  t.deepEqual(await timesSeen(query, 2e6, (row) => row.n), new Set([1]));
  assertWithinBudget(t, db);
});

for (const heavySide of ['left', 'right']) {
  test.serial(`5M rows of one key on the ${heavySide} meet 2 rows of it`, async (t) => {
    const db = await openDb(t);
    const ofOneKey = (length) => db.from(() => generate(length, (n) => ({ key: 1, n })), Keyed);
    const [heavy, light] = [ofOneKey(5e6), ofOneKey(2).rename({ n: 'm' })];
    const [left, right] = heavySide === 'left' ? [heavy, light] : [light, heavy];
    const query = left.join(right, { on: 'key' });
    t.deepEqual(await timesSeen(query, 1e7, (row) => row.n * 2 + row.m), new Set([1]));
    assertWithinBudget(t, db);
  });
}

for (const kind of oracle.JOIN_KINDS) {
  test.serial(`${kind}: each side has a key too large for the budget, and nulls`, async (t) => {
    const db = await openDb(t);
    function side(name, heavy, light, only) {
      const rare = [light, light, only, null];
      const keyOf = (i) => (i % 1000 === 0 ? (rare[i / 1000] ?? null) : heavy);
      const rows = times(5000, (i) => ({ key: keyOf(i), [name]: paddedText(i, 4000) }));
      return { schema: { key: types.int().nullable(), [name]: types.string() }, rows };
    }
    const [left, right] = [side('l', 1, 2, 3), side('r', 2, 1, 4)];
    const options = { on: { key: 'key' }, kind };
    const query = db.from(left.rows, left.schema).join(db.from(right.rows, right.schema), options);
    assertRowsInAnyOrder(t, await query.toArray(), oracle.join(left, right, options));
    (kind === 'semi' || kind === 'anti' ? assertWithinBudget : assertSpilled)(t, db);
  });
}

test.serial(
  'one key that is too large for the budget on both sides gives every pair',
  async (t) => {
    const db = await openDb(t);
    const rows = () => generate(40, (n) => ({ key: 1, n, text: paddedText(n, 500_000) }));
    const side = db.from(rows, { ...Keyed, text: types.string() });
    const pairs = side
      .join(side, { on: 'key', suffix: '2' })
      .select((r) => ({ pair: r.n.mul(40).add(r.n2), less: r.text.lt(r.text2) }))
      .orderBy('pair');
    await assertStreams(t, pairs, 1600, (pair) => ({
      pair,
      less: Math.floor(pair / 40) < pair % 40,
    }));
    assertSpilled(t, db);
  },
);

test.serial('a chain of 20 joins finishes at the smallest budget', async (t) => {
  const db = await openDb(t);
  let query = fromWideRows(db);
  for (let step = 1; step <= 20; step++) {
    // Each step drops one row, and the 20 right sides together are several budgets.
    const right = fromWideRows(db, WIDE_ROWS - step).rename({ text: 'other' });
    query = query
      .join(right, { on: 'id' })
      .where((r) => r.text.eq(r.other))
      .omit('other');
  }
  await assertStreams(t, query.orderBy('id'), WIDE_ROWS - 20, wideRow);
  assertSpilled(t, db);
});

test.serial('20 joins nested on the right finish at the smallest budget', async (t) => {
  const db = await openDb(t);
  let query = fromWideRows(db, 3000);
  for (let step = 1; step <= 20; step++) {
    query = fromWideRows(db, 3000 - step).join(query, { on: ['id', 'text'] });
  }
  const summary = query.aggregate((r) => ({ n: count(), last: r.text.max() }));
  t.deepEqual(await summary.toArray(), [{ n: 2980, last: wideRow(2979).text }]);
  assertWithinBudget(t, db);
});
