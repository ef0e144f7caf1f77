// The order in which the nested loops and the sort-merge join give their rows.

import test from 'ava';
import { lit, types } from 'spillway';
import { assertRows, assertStreams } from './support/compare.js';
import { generate, paddedText, scramble, times } from './support/data.js';
import { assertReleased, assertSpilled, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';
import { analyzed } from './support/plan-nodes.js';

const [LEFT_ROWS, RIGHT_ROWS] = [150, 70];

/** Rows numbered from 0 in the column `name`, wide enough that a page holds few. */
function numbered(db, name, length) {
  const row = (n) => ({ [name]: n, [`${name}Text`]: paddedText(n, 1000) });
  return db.from(times(length, row), { [name]: types.int(), [`${name}Text`]: types.string() });
}

const joinOf = (db, options) =>
  numbered(db, 'l', LEFT_ROWS).join(numbered(db, 'r', RIGHT_ROWS), options);

const pairsOf = async (query) => (await query.toArray()).map(({ l, r = null }) => ({ l, r }));

/** The numbers below `length`, cut before each of `starts`. */
const cutAt = (starts, length) =>
  starts.map((start, i) => times((starts[i + 1] ?? length) - start, (n) => start + n));

/** Where the engine cuts its pages is its own affair, and shows in how it orders all the pairs. */
function layoutOf(pairs) {
  const startsBlock = ({ r }, i) => r === 0 && (i === 0 || pairs[i - 1].r === RIGHT_ROWS - 1);
  const startsPage = ({ l, r }, i) => l === 0 && (pairs[i - 1]?.l !== 0 || r === 0);
  const blockStarts = pairs.filter(startsBlock).map(({ l }) => l);
  const pageStarts = pairs.filter(startsPage).map(({ r }) => r);
  return { blocks: cutAt(blockStarts, LEFT_ROWS), pages: cutAt(pageStarts, RIGHT_ROWS) };
}

/** The textbook's loops. */
function* loops({ blocks, pages }, matches, kind) {
  const matchedRight = new Set();
  for (const block of blocks) {
    const matchedLeft = new Set();
    for (const page of pages) {
      for (const l of block) {
        for (const r of page.filter((candidate) => matches(l, candidate))) {
          matchedLeft.add(l);
          matchedRight.add(r);
          if (kind !== 'semi' && kind !== 'anti') yield { l, r };
        }
      }
    }
    if (kind === 'inner' || kind === 'right') continue;
    for (const l of block) if (matchedLeft.has(l) === (kind === 'semi')) yield { l, r: null };
  }
  if (kind !== 'right' && kind !== 'full') return;
  for (const r of pages.flat()) if (!matchedRight.has(r)) yield { l: null, r };
}

async function assertLoopOrder(t, db, options, layout) {
  const matches = (l, r) => l % 7 === (r % 9) + 2;
  for (const kind of oracle.JOIN_KINDS) {
    const query = joinOf(db, { ...options, kind, on: (l, r) => l.l.mod(7).eq(r.r.mod(9).add(2)) });
    assertRows(t, await pairsOf(query), [...loops(layout, matches, kind)], kind);
  }
  assertReleased(t, db);
}

for (const threads of [1, 2]) {
  test(`nested-loop goes by left row, right row, threads: ${threads}`, async (t) => {
    const layout = { blocks: times(LEFT_ROWS, (l) => [l]), pages: [times(RIGHT_ROWS, (r) => r)] };
    await assertLoopOrder(t, await openDb(t, { threads }), { using: 'nested-loop' }, layout);
  });

  for (const options of [
    { using: 'page-nested-loop' },
    { using: 'block-nested-loop', blockPages: 1 },
    { using: 'block-nested-loop', blockPages: 3 },
    { using: 'block-nested-loop' },
  ]) {
    const name = Object.values(options).join(' of ');
    test(`${name} goes by left block, right page, left row, right row, threads: ${threads}`, async (t) => {
      const db = await openDb(t, { threads });
      const everyPair = joinOf(db, { ...options, on: () => lit(true) });
      const pairs = await pairsOf(everyPair);
      const layout = layoutOf(pairs);
      assertRows(t, pairs, [...loops(layout, () => true, 'inner')]);
      t.is(pairs.length, LEFT_ROWS * RIGHT_ROWS);

      const { leftPages, rightPages, blockPages } = await analyzed(everyPair, 'join');
      t.true(leftPages > 6 && rightPages > 3, `${leftPages} and ${rightPages} pages`);
      t.is(layout.blocks.length, Math.ceil(leftPages / blockPages));
      t.is(layout.pages.length, rightPages);
      await assertLoopOrder(t, db, options, layout);
    });
  }
}

function keyed(name, length, padding, keyOf) {
  const key = types.int().nullable();
  const rows = times(length, (i) => ({ ...keyOf(i), [name]: paddedText(i, padding) }));
  return { schema: { a: key, b: key, [name]: types.string() }, rows };
}

async function assertMergeOrder(t, db, left, right, on) {
  for (const kind of oracle.JOIN_KINDS) {
    const options = { on, kind, using: 'sort-merge', suffix: '2' };
    const query = db.from(left.rows, left.schema).join(db.from(right.rows, right.schema), options);
    assertRows(t, await query.toArray(), oracle.join(left, right, options), kind);
    assertReleased(t, db);
  }
}

const scattered = (seed, keys) => (i) => ({
  a: i % 11 === 0 ? null : (scramble(seed + i) % keys) - 20,
  b: i % 13 === 0 ? null : scramble(seed - i) % 3,
});

for (const on of [{ a: 'a' }, { b: 'b', a: 'a' }]) {
  test(`sort-merge on ${Object.keys(on)} goes by key, nulls last, left row, right row`, async (t) => {
    const left = keyed('l', 1500, 10, scattered(1e4, 500));
    const right = keyed('r', 1100, 10, scattered(2e4, 600));
    await assertMergeOrder(t, await openDb(t), left, right, on);
  });
}

test.serial('sort-merge keeps that order when its sorts spill', async (t) => {
  const db = await openDb(t);
  const left = keyed('l', 2500, 8000, scattered(1e4, 3000));
  const right = keyed('r', 2500, 8000, scattered(2e4, 3000));
  await assertMergeOrder(t, db, left, right, { a: 'a' });
  assertSpilled(t, db);
});

const Run = { key: types.int(), n: types.int(), text: types.string() };

/** `length` rows of the key 1, between a row of the key 0 and one of the key 2. */
function runOf(db, length, padding) {
  const keyOf = (n) => (n === 0 ? 0 : n > length ? 2 : 1);
  const row = (n) => ({ key: keyOf(n), n, text: paddedText(n, padding) });
  return db.from(() => generate(length + 2, row), Run);
}

for (const [where, leftLength, rightLength, padding] of [
  ['on the right', 3, 24_000, 1000],
  ['on the left', 24_000, 3, 1000],
  ['on both sides', 36, 36, 500_000],
]) {
  test.serial(`sort-merge backtracks over equal keys past the budget ${where}`, async (t) => {
    const db = await openDb(t);
    const [left, right] = [runOf(db, leftLength, padding), runOf(db, rightLength, padding)];
    const pairs = left
      .join(right, { on: 'key', using: 'sort-merge', suffix: '2' })
      .select((r) => ({ l: r.n, r: r.n2, less: r.text.lt(r.text2) }));
    const length = leftLength * rightLength + 2;
    await assertStreams(t, pairs, length, (i) => {
      let [l, r] = [Math.ceil(i / rightLength), ((i - 1) % rightLength) + 1];
      if (i === length - 1) r = rightLength + 1;
      return { l, r, less: l < r };
    });
    assertSpilled(t, db);
    assertReleased(t, db);
  });
}

test.serial('sort-merge finds the unmatched rows of equal keys past the budget', async (t) => {
  const db = await openDb(t);
  const [left, right] = [runOf(db, 4, 1000), runOf(db, 24_000, 1000)];
  // The left rows 1 and 2 each match one right row in 10,000; the rest of the run matches nothing.
  const on = (l, r) =>
    l.key.eq(r.key).and(r.n.mod(10_000).between(l.n, l.n)).and(l.text.lt(r.text), l.n.lt(3));
  const joined = left.join(right, { on, kind: 'full', using: 'sort-merge', suffix: '2' });
  const rows = await joined.select('n', 'n2').toArray();
  t.deepEqual(
    rows.filter(({ n }) => n !== null).map(({ n, n2 }) => `${n} ${n2}`),
    ['0 null', '1 10001', '1 20001', '2 10002', '2 20002', '3 null', '4 null', '5 null'],
  );
  const unmatched = rows.filter(({ n }) => n === null);
  const matched = [10_001, 20_001, 10_002, 20_002];
  const all = times(24_002, (n2) => ({ n: null, n2 }));
  assertRows(
    t,
    unmatched,
    all.filter(({ n2 }) => !matched.includes(n2)),
  );
  assertSpilled(t, db);
  assertReleased(t, db);
});
