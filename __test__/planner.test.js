// The algorithms that the planner chooses, and their costs, as `explain` shows them.

import test from 'ava';
import { desc, types } from 'spillway';
import { assertRows } from './support/compare.js';
import { Wide, fromWideRows, generate, paddedText, times } from './support/data.js';
import { assertReleased, assertSpilled, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';
import { algorithmsOf, analyzed, nodesOf } from './support/plan-nodes.js';

const Part = { id: types.int(), maker: types.int(), weight: types.int() };
const Wanted = { wanted: types.int(), least: types.int() };

const PARTS = 100_000;

const part = (id) => ({ id, maker: (id * 7919) % (PARTS / 2), weight: id % 100 });

async function openParts(t) {
  const db = await openDb(t);
  const parts = await db.table('parts', Part, { key: 'id', indexes: { byMaker: { on: 'maker' } } });
  await parts.insertMany(generate(PARTS, part));
  const wantedRow = (i) => ({ wanted: (i * 4999) % PARTS, least: 50 });
  return { db, parts, wanted: (length) => db.from(times(length, wantedRow), Wanted) };
}

const joinAlgorithm = async (left, right, on) =>
  (await algorithmsOf(left.join(right, { on }), 'join')).join();

test('a few rows look a large table up by its key or an index, and many hash', async (t) => {
  const { parts, wanted } = await openParts(t);
  const heavy = parts.where((p) => p.weight.gt(10)).rename({ id: 'part' });
  const mixed = (l, r) => r.weight.gt(l.least).and(l.wanted.eq(r.id));
  t.is(await joinAlgorithm(wanted(5), parts, { wanted: 'id' }), 'index');
  t.is(await joinAlgorithm(wanted(5), parts, { wanted: 'maker' }), 'index');
  t.is(await joinAlgorithm(wanted(5), heavy, { wanted: 'part' }), 'index');
  t.is(await joinAlgorithm(wanted(5), parts, mixed), 'index');
  t.is(await joinAlgorithm(wanted(5), parts, { wanted: 'weight' }), 'hash');
  t.is(await joinAlgorithm(wanted(PARTS), parts, { wanted: 'maker' }), 'hash');
});

test('an index join reads fewer pages than a scan of its table', async (t) => {
  const { parts, wanted } = await openParts(t);
  const joined = (using) => wanted(2).join(parts, { on: { wanted: 'id' }, using });
  const [sought, scanned] = [
    await analyzed(joined('index'), 'result'),
    await analyzed(joined('hash'), 'result'),
  ];
  t.deepEqual([sought.rows, scanned.rows], [2, 2]);
  t.true(sought.pagesRead < scanned.pagesRead, `${sought}\n${scanned}`);
});

test('a condition is hashed on its equalities, and with none takes block nested loops', async (t) => {
  const db = await openDb(t);
  const left = db.from(
    times(3000, (wanted) => ({ wanted, least: 50 })),
    Wanted,
  );
  const right = db.from(times(3000, part), Part);
  for (const [algorithm, on] of [
    ['hash', (l, r) => l.wanted.eq(r.id)],
    ['hash', (l, r) => r.weight.gt(l.least).and(r.id.eq(l.wanted))],
    ['hash', (l, r) => l.wanted.add(1).eq(r.id.mul(2)).and(r.weight.ne(l.least))],
    ['block-nested-loop', (l, r) => r.weight.gt(l.least)],
    ['block-nested-loop', (l, r) => l.wanted.eq(r.id).or(l.least.eq(r.weight))],
    ['block-nested-loop', (l, r) => l.wanted.eq(l.least).and(r.weight.gt(l.least))],
  ]) {
    t.is(await joinAlgorithm(left, right, on), algorithm, String(on));
  }
});

test('sort-merge sorts only the inputs that are not in order', async (t) => {
  const { db, parts, wanted } = await openParts(t);
  const byId = wanted(50).rename({ wanted: 'id' });
  const sortsOf = async (left, right, on = 'id') => {
    const query = left.join(right, { on, using: 'sort-merge', suffix: '2' });
    const [join] = nodesOf(await query.explain(), 'join');
    const hashed = left.join(right, { on, using: 'hash', suffix: '2' });
    const [found, expected] = await Promise.all([query.toArray(), hashed.toArray()]);
    const order = Object.keys(expected[0]).map((column) => ({ column }));
    assertRows(t, oracle.sort(found, order), oracle.sort(expected, order));
    return join.children.map((child) => `${child.operator} ${child.algorithm}`).join(', ');
  };
  const light = parts.where((p) => p.weight.lt(2));
  t.is(await sortsOf(light, parts), 'sort presorted, sort presorted');
  t.is(await sortsOf(byId, parts), 'sort external, sort presorted');
  t.is(await sortsOf(byId.orderBy('id'), parts), 'sort presorted, sort presorted');
  t.is(await sortsOf(byId.orderBy(desc('id')), parts), 'sort external, sort presorted');
  t.is(await sortsOf(byId.orderBy('least', 'id'), parts), 'sort external, sort presorted');
  t.is(await sortsOf(light, byId), 'sort presorted, sort external');
  t.is(await sortsOf(byId, light, { id: 'weight' }), 'sort external, sort external');
  const reversed = light.derive((p) => ({ id: p.id.mul(-1).add(PARTS) }));
  t.is(await sortsOf(reversed, parts), 'sort external, sort presorted');
  t.is(await sortsOf(light.concat(light), parts), 'sort external, sort presorted');
  t.is(db.stats().activeQueries, 0);
});

test.serial(
  'sort-merge of two tables past the budget, in key order, spills just one',
  async (t) => {
    const db = await openDb(t);
    const table = await db.table('wide', Wide, { key: 'id' });
    await table.insertMany(fromWideRows(db));
    const { spilledBytes } = db.stats();
    const joined = table.join(table, { on: 'id', using: 'sort-merge', suffix: '2' });
    t.is(await joined.where((r) => r.text.eq(r.text2)).count(), table.stats().rows);
    // Loading the table sorted it, which also spilled it once.
    t.true(db.stats().spilledBytes - spilledBytes <= spilledBytes);
  },
);

/** A join whose condition needs all of both sides, and matches each id that they share. */
function loopOf(db, leftRows, rightRows, options) {
  const on = (l, r) => l.id.between(r.id, r.id).and(l.text.gte(r.text));
  return fromWideRows(db, leftRows).join(fromWideRows(db, rightRows), {
    on,
    suffix: '2',
    ...options,
  });
}

function assertTextbookReads(t, { leftPages, rightPages, blockPages, pagesRead }) {
  t.is(pagesRead, leftPages + Math.ceil(leftPages / blockPages) * rightPages);
}

for (const threads of [1, 2]) {
  test(`nested loops read M + ⌈M / block⌉ · N pages, threads: ${threads}`, async (t) => {
    const db = await openDb(t, { threads });
    const paged = await analyzed(loopOf(db, 400, 150, { using: 'page-nested-loop' }), 'join');
    const { leftPages, rightPages } = paged;
    t.like(paged, { blockPages: 1, rows: 150 });
    assertTextbookReads(t, paged);
    // A page is 16 KiB at this budget, and a row a little over 1 KiB.
    t.true(leftPages >= 400 / 16 && leftPages <= 400 / 12, `${leftPages} left pages`);
    t.true(rightPages >= 150 / 16 && rightPages <= 150 / 12, `${rightPages} right pages`);

    for (const blockPages of [1, 2, 7, leftPages - 1, leftPages, leftPages + 1]) {
      const query = loopOf(db, 400, 150, { using: 'block-nested-loop', blockPages });
      const join = await analyzed(query, 'join');
      t.like(join, { leftPages, rightPages, blockPages, rows: 150 });
      assertTextbookReads(t, join);
    }
    assertReleased(t, db);
  });
}

test.serial('a larger budget makes larger blocks, and so fewer passes', async (t) => {
  const passes = [];
  for (const memory of ['16MiB', '128MiB']) {
    const db = await openDb(t, { memory });
    const join = await analyzed(loopOf(db, 24_000, 100, { using: 'block-nested-loop' }), 'join');
    t.is(join.rows, 100);
    assertTextbookReads(t, join);
    passes.push(Math.ceil(join.leftPages / join.blockPages));
    assertReleased(t, db);
  }
  t.true(passes[0] > 1 && passes[0] < 12 && passes[1] === 1, `passes: ${passes}`);
});

/** ⌈log(runs)⌉ to the base `fanIn`, without rounding errors. */
function mergePasses(runs, fanIn) {
  let passes = 0;
  while (fanIn ** passes < runs) passes++;
  return passes;
}

// The fan-in falls as rows grow, so large rows reach a second pass with less data.
for (const [length, rowBytes, leastPasses] of [
  [40_000, 1000, 1],
  [400, 500_000, 2],
]) {
  test.serial(
    `a sort of ${length} rows of ${rowBytes} bytes takes ⌈log runs⌉ passes`,
    async (t) => {
      const text = paddedText(0, rowBytes);
      const rows = () => generate(length, (i) => ({ id: (i * 7919) % length, text }));
      for (const threads of [1, 2]) {
        const db = await openDb(t, { threads });
        const sort = await analyzed(db.from(rows, Wide).orderBy('id'), 'sort');
        const { runs, passes, fanIn, pagesRead, pagesWritten } = sort;
        const label = JSON.stringify(sort);
        t.like(sort, { algorithm: 'external', rows: length });
        t.is(passes, mergePasses(runs, fanIn), label);
        t.true(passes >= leastPasses, label);
        t.true(pagesWritten > 0 && pagesRead === pagesWritten, label);
        // Each pass reads the data once at most.
        t.true(db.stats().spilledBytes <= 1.2 * passes * length * rowBytes, label);
        assertSpilled(t, db);
        assertReleased(t, db);
      }
    },
  );
}
