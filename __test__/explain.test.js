// The tree that `explain` gives. `planner.test.js` has the planner's other choices, and their costs.

import { inspect } from 'node:util';
import test from 'ava';
import { count, desc, types } from 'spillway';
import { Wide, fromWideRows, generate, times } from './support/data.js';
import { openDb } from './support/database.js';
import { newFile } from './support/files.js';
import { algorithmsOf, analyzed, nodesOf } from './support/plan-nodes.js';
import { assertIdle, assertWrongUse, openItems } from './support/store.js';

const V = { v: types.int() };
const ANALYZE = { analyze: true };

async function report(t) {
  const { db, items } = await openItems(
    t,
    times(100, (id) => id),
  );
  const sizes = db.from(
    times(5, (v) => ({ v })),
    V,
  );
  return items
    .where((r) => r.name.endsWith('7').not())
    .join(sizes, { on: { size: 'v' } })
    .groupBy('size')
    .aggregate(() => ({ n: count() }))
    .orderBy(desc('size'))
    .limit(2);
}

test('a plan is plain data that prints as a tree', async (t) => {
  const plan = await (await report(t)).explain();
  t.deepEqual(String(plan).split('\n'), [
    'result',
    '└─ limit 2',
    '   └─ sort (top-k) size desc',
    '      └─ aggregate (hash) n: count() by size',
    '         └─ join (hash) inner on size = v',
    '            ├─ filter name.endsWith("7").not()',
    '            │  └─ scan (table) items [name, size]',
    '            └─ scan (rows) objects [v]',
  ]);
  t.is(inspect(plan), String(plan));
  t.deepEqual(JSON.parse(JSON.stringify(plan)), plan);
  t.is(String(nodesOf(plan, 'scan')[1]), 'scan (rows) objects [v]');
  t.deepEqual(Object.keys(plan).sort(), ['children', 'operator']);
});

test('an analyzed plan has the rows of each operator, and totals in its root', async (t) => {
  const plan = await (await report(t)).explain(ANALYZE);
  const rowsOf = (operator) => nodesOf(plan, operator).map(({ rows }) => rows);
  const expected = { result: [2], aggregate: [5], join: [50], filter: [90], scan: [100, 5] };
  for (const [operator, rows] of Object.entries(expected)) t.deepEqual(rowsOf(operator), rows);
  t.true(plan.ms > 0 && plan.peakMemory > 0);
  t.regex(String(plan), /^result +\[rows=2 ms=[\d.]+ peakMemory=[\d.]+MiB/);
});

test.serial("the root's pages are the sum of its operators'", async (t) => {
  const db = await openDb(t);
  const plan = await fromWideRows(db).orderBy('id').orderBy(desc('text')).explain(ANALYZE);
  for (const figure of ['pagesRead', 'pagesWritten', 'spilledBytes']) {
    const below = ({ children }) => children.reduce((n, c) => n + c[figure] + below(c), 0);
    t.true(plan[figure] > 0);
    t.is(plan[figure], below(plan), figure);
  }
  t.is(plan.spilledBytes, db.stats().spilledBytes);
});

test('a plain explain reads no rows and calls no callback', async (t) => {
  const { db, items } = await openItems(t, [1, 2, 3]);
  const unread = db.from(() => t.fail('a source was opened'), V);
  const unparsed = db.csv(newFile('v\nnot a number\n'), { schema: V });
  const ids = items.select((r) => ({ v: r.id }));
  const progress = [];
  for (const query of [
    unread.concat(unparsed).orderBy('v'),
    db.merge([unread, unparsed], 'v').distinct(),
    ids.filter(() => t.fail('filter was called')).map(() => t.fail('map was called'), V),
    ...['hash', 'sort-merge', 'index', 'nested-loop', 'block-nested-loop'].map((using) =>
      unread.join(items, { on: { v: 'id' }, using }),
    ),
  ]) {
    await query.explain({ onProgress: ({ rowsRead }) => progress.push(rowsRead) });
  }
  t.deepEqual(new Set(progress), new Set([0]));
  assertIdle(t, db);
});

test('a scan shows the key or the index that it uses', async (t) => {
  const db = await openDb(t);
  const schema = { id: types.int(), code: types.int(), rest: types.int() };
  const table = await db.table('t', schema, { key: 'id', indexes: { byCode: { on: 'code' } } });
  await table.insertMany(generate(100_000, (id) => ({ id, code: -id, rest: id })));
  for (const [algorithm, query] of [
    ['key', table.where((r) => r.id.between(5, 9))],
    ['index', table.where((r) => r.code.eq(-5))],
    ['index', table.orderBy('code').limit(3)],
    ['table', table.where((r) => r.rest.eq(5))],
  ]) {
    t.deepEqual(await algorithmsOf(query, 'scan'), [algorithm]);
  }
});

test.serial('the planner merges two sides only if both are large and in order', async (t) => {
  const db = await openDb(t);
  const sorted = async (length) =>
    db
      .from(
        generate(length, (v) => ({ v })),
        V,
      )
      .orderBy('v')
      .materialize();
  const [large, small] = [await sorted(500_000), await sorted(1000)];
  const table = await db.table('large', V, { key: 'v' });
  await table.insertMany(large);
  const shifted = large.derive((r) => ({ v: r.v.mul(-1) }));
  for (const [algorithm, left, right] of [
    ['sort-merge', large, large],
    ['sort-merge', table, large],
    ['sort-merge', table, table],
    ['hash', large, small],
    ['hash', small, large],
    ['hash', large, shifted],
  ]) {
    t.deepEqual(await algorithmsOf(left.join(right, { on: 'v' }), 'join'), [algorithm]);
  }
});

test('simple nested loops read the right side once for each left row', async (t) => {
  const db = await openDb(t);
  const LEFT_ROWS = 40;
  const query = fromWideRows(db, LEFT_ROWS).join(fromWideRows(db, 150), {
    on: (l, r) => l.text.between(r.text, r.text),
    using: 'nested-loop',
    suffix: '2',
  });
  const { rows, leftPages, rightPages, pagesRead } = await analyzed(query, 'join');
  t.is(rows, LEFT_ROWS);
  t.true(leftPages > 1 && rightPages > 1);
  t.is(pagesRead, leftPages + LEFT_ROWS * rightPages);
});

test('explain checks its options, and can be cancelled', async (t) => {
  const db = await openDb(t);
  const endless = db.from(() => generate(Infinity, (id) => ({ id, text: '' })), Wide);
  await assertWrongUse(t, () => endless.explain({ analyse: true }), /analyse/);
  await t.throwsAsync(endless.explain({ ...ANALYZE, signal: AbortSignal.timeout(20) }), {
    any: true,
    name: 'TimeoutError',
  });
  assertIdle(t, db);
});
