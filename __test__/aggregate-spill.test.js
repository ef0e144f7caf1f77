// Aggregates and steps that keep values or rows for each group, on more than the budget holds.

import test from 'ava';
import { count, desc, types } from 'spillway';
import { assertRows, assertRowsClose, assertStreams } from './support/compare.js';
import { generate, paddedText, scramble, times } from './support/data.js';
import { assertRecovered, assertReleased, assertSpilled, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';

const Numbers = { key: types.int(), v: types.int() };
const Texts = { key: types.int(), text: types.string() };

const rowsOf = (db, length, row, schema) => db.from(() => generate(length, row), schema);

function assertSpilledAndReleased(t, db) {
  assertSpilled(t, db);
  assertReleased(t, db);
}

// As eight-byte numbers alone, this many are larger than the budget.
const GIANT = 2_400_000;

/** The numbers below `GIANT`, out of order. */
const giantGroup = (db) => rowsOf(db, GIANT, (i) => ({ key: 1, v: (i * 7919) % GIANT }), Numbers);

for (const [name, build, expected] of [
  [
    'median and quantiles',
    (r) => ({ median: r.v.median(), low: r.v.quantile(0.125), high: r.v.quantile(1) }),
    { median: (GIANT - 1) / 2, low: (GIANT - 1) / 8, high: GIANT - 1 },
  ],
  [
    'countDistinct',
    (r) => ({ n: count(), distinct: r.v.mod(GIANT - 5).countDistinct() }),
    { n: GIANT, distinct: GIANT - 5 },
  ],
]) {
  test.serial(`${name} of one giant group`, async (t) => {
    const db = await openDb(t);
    const query = giantGroup(db).groupBy('key').aggregate(build);
    t.deepEqual(await query.toArray(), [{ key: 1, ...expected }]);
    assertSpilledAndReleased(t, db);
  });

  test.serial(`${name} of a giant input with no keys`, async (t) => {
    const db = await openDb(t, { threads: 1 });
    t.deepEqual(await giantGroup(db).aggregate(build).toArray(), [expected]);
    assertSpilledAndReleased(t, db);
  });
}

const GROUPS = 150_000;

/** Five rows a group, far apart, with nulls and repeats. */
const memberOf = (key, nth) => {
  const v = scramble(key * 5 + nth) % 7;
  return { key, v: v === 6 ? null : key + v };
};

for (const [name, ...parameters] of [['median'], ['quantile', 0.75], ['countDistinct'], ['list']]) {
  test.serial(`${name} of many groups`, async (t) => {
    const db = await openDb(t);
    const row = (i) => memberOf(i % GROUPS, Math.floor(i / GROUPS));
    const query = rowsOf(db, 5 * GROUPS, row, { ...Numbers, v: types.int().nullable() })
      .groupBy('key')
      .aggregate((r) => ({ result: r.v[name](...parameters) }));
    const [seen, wrong] = [new Set(), []];
    for (const { key, result } of await query.toArray()) {
      const members = times(5, (nth) => memberOf(key, nth));
      const expected = oracle.aggregate(name, members, 'v', 'int', ...parameters);
      if (oracle.keyText(result) !== oracle.keyText(expected)) wrong.push({ result, expected });
      seen.add(key);
    }
    t.deepEqual({ groups: seen.size, wrong: wrong.slice(0, 3) }, { groups: GROUPS, wrong: [] });
    assertSpilledAndReleased(t, db);
  });
}

for (const threads of [1, 2]) {
  test.serial(`every aggregate in one step, over skewed groups, threads: ${threads}`, async (t) => {
    const db = await openDb(t, { threads });
    const rows = times(40_000, (i) => ({
      key: i % 2 === 0 ? null : scramble(i) % 5000,
      v: i % 9 === 0 ? null : 1e6 + (scramble(i + 1) % 1000),
      w: i % 7 === 0 ? null : (scramble(i + 2) % 100) / 4,
      text: i % 5 === 0 ? null : paddedText(scramble(i + 3) % 30_000, 1000),
    }));
    const [key, w, text] = [types.int(), types.float(), types.string()].map((c) => c.nullable());
    const aggregates = [
      ...['countDistinct', 'first', 'last', 'max'].map((name) => [name, 'text']),
      ...['countDistinct', 'median', 'list', 'variance', 'sum'].map((name) => [name, 'v']),
      ...['median', 'list', 'stddev', 'first'].map((name) => [name, 'w']),
    ];
    const each = (result) => Object.fromEntries(aggregates.map((a) => [a.join(), result(...a)]));
    const query = db
      .from(rows, { key, v: key, w, text })
      .groupBy('key')
      .aggregate((r) => ({ ...each((name, column) => r[column][name]()), corr: r.v.corr(r.w) }));
    const expected = oracle.group(rows, ['key'], (members) => ({
      ...each((name, column) => oracle.aggregate(name, members, column)),
      corr: oracle.correlation(members, 'v', 'w'),
    }));
    const byKey = (groups) => oracle.sort(groups, [{ column: 'key' }]);
    assertRowsClose(t, byKey(await query.toArray()), byKey(expected));
    assertSpilledAndReleased(t, db);
  });
}

test.serial('max and list of 4 KB strings over many groups stay within 32 MiB', async (t) => {
  const db = await openDb(t, { memory: '32MiB' });
  const groups = 20_000;
  const row = (i) => ({ key: i % groups, text: paddedText(i, 4096) });
  const query = rowsOf(db, 2 * groups, row, Texts)
    .groupBy('key')
    .aggregate((r) => ({ max: r.text.max(), all: r.text.list() }));
  const right = new Set();
  for await (const { key, max, all } of query) {
    const [first, last] = [row(key).text, row(groups + key).text];
    if (max === last && all.length === 2 && all[0] === first && all[1] === last) right.add(key);
  }
  t.is(right.size, groups);
  assertSpilledAndReleased(t, db);
});

test.serial('lists of an eighth of the budget each keep their order, and explode', async (t) => {
  const db = await openDb(t);
  const [groups, length] = [12, 2000];
  const row = (i) => ({ key: i % groups, text: paddedText(scramble(i), 1000) });
  const query = rowsOf(db, groups * length, row, Texts)
    .groupBy('key')
    .aggregate((r) => ({ text: r.text.list() }))
    .explode('text')
    .orderBy('key');
  const nth = (i) => row((i % length) * groups + Math.floor(i / length));
  await assertStreams(t, query, groups * length, nth);
  assertSpilledAndReleased(t, db);
});

test.serial('a list past a quarter of the budget is LIMIT, naming the budget', async (t) => {
  const db = await openDb(t);
  const query = rowsOf(db, 24_000, (i) => ({ key: 1, text: paddedText(i, 1000) }), Texts)
    .groupBy('key')
    .aggregate((r) => ({ all: r.text.list() }));
  await t.throwsAsync(query.toArray(), { code: 'LIMIT', message: /budget/ });
  await assertRecovered(t, db);
});

const Scored = { key: types.int(), score: types.int(), text: types.string() };
const BEST_FIRST = [{ column: 'score', descending: true }];

const scored = (groups) =>
  times(24_000, (i) => ({ key: i % groups, score: scramble(i) % 3, text: paddedText(i, 1000) }));

for (const [groups, k] of [
  [1, 20_000],
  [8000, 2],
]) {
  test.serial(`the top ${k} of ${groups} groups come together, best first`, async (t) => {
    const db = await openDb(t);
    const rows = scored(groups);
    const found = await db.from(rows, Scored).groupBy('key').top(k, desc('score')).toArray();
    t.is(found.filter((row, i) => row.key !== found[i - 1]?.key).length, groups);
    assertRows(
      t,
      oracle.sort(found, [{ column: 'key' }]),
      oracle.top(rows, ['key'], k, BEST_FIRST),
    );
    assertSpilledAndReleased(t, db);
  });
}

test.serial('distinct and distinctBy keep the right rows when they spill', async (t) => {
  const rows = scored(20_000);
  const byText = (some) => oracle.sort(some, [{ column: 'text' }]);
  for (const [step, expected] of [
    [(q) => q.concat(q).distinct(), rows],
    [(q) => q.distinctBy('key'), oracle.distinct(rows, ['key'])],
    [(q) => q.distinctBy('key', { keep: 'last' }), oracle.distinct(rows, ['key'], 'last')],
  ]) {
    const db = await openDb(t);
    const found = await step(db.from(rows, Scored)).toArray();
    assertRows(t, byText(found), byText(expected), String(step));
    assertSpilledAndReleased(t, db);
  }
});

test('common keys stay in a full table while rare ones go past it', async (t) => {
  const db = await openDb(t);
  const rowAt = (v) => ({ key: Math.floor(300_000 * (scramble(v) / 2 ** 32) ** 6), v });
  const expected = new Map();
  for (const { key, v } of generate(1_000_000, rowAt)) {
    expected.set(key, (expected.get(key) ?? 0) + v);
  }
  const groups = await rowsOf(db, 1_000_000, rowAt, Numbers)
    .groupBy('key')
    .aggregate((r) => ({ total: r.v.sum() }))
    .toArray();
  t.is(groups.length, expected.size);
  t.true(groups.every(({ key, total }) => expected.get(key) === total));
  assertSpilledAndReleased(t, db);
});
