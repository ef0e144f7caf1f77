import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { assertProperty, assertRowsClose } from './support/compare.js';
import { generate, scramble, times } from './support/data.js';
import { assertSpilled, fromValues, openDb } from './support/database.js';

const statistics = (r) => ({ variance: r.x.variance(), stddev: r.x.stddev(), corr: r.x.corr(r.y) });

/** n times the sum of the products of deviations, exactly. The values are whole. */
function comoment(rows, a, b) {
  const sum = (of) => rows.reduce((total, row) => total + BigInt(of(row)), 0n);
  const products = sum((row) => BigInt(row[a]) * BigInt(row[b]));
  return Number(BigInt(rows.length) * products - sum((row) => row[a]) * sum((row) => row[b]));
}

function expectedOf(rows) {
  const xs = rows.filter(({ x }) => x !== null);
  const pairs = xs.filter(({ y }) => y !== null);
  const variance = xs.length < 2 ? null : comoment(xs, 'x', 'x') / xs.length / (xs.length - 1);
  const spread = Math.sqrt(comoment(pairs, 'x', 'x') * comoment(pairs, 'y', 'y'));
  return {
    variance,
    stddev: variance && Math.sqrt(variance),
    corr: spread === 0 ? null : comoment(pairs, 'x', 'y') / spread,
  };
}

function checkClose(actual, rows) {
  for (const [name, expected] of Object.entries(expectedOf(rows))) {
    const tolerance = 1e-12 * (name === 'corr' ? 1 : expected);
    const isClose = Math.abs(actual[name] - expected) <= tolerance;
    if (!isClose || (actual[name] === null) !== (expected === null)) {
      throw new Error(`${name} is ${actual[name]}, and should be ${expected}`);
    }
  }
}

const KINDS = {
  int32: [types.int32(), Number, [0n, 2n ** 30n]],
  int: [types.int(), Number, [10n ** 15n]],
  float: [types.float(), Number, [0n, 10n ** 9n, -(10n ** 15n)]],
  bigint: [types.bigint(), BigInt, [0n, 2n ** 53n, -(2n ** 62n)]],
  decimal: [types.decimal(38, 0), String, [0n, 10n ** 19n + 12345n]],
};
for (const [kind, [type, convert, bases]] of Object.entries(KINDS)) {
  test(`the statistics of ${kind} are precise, however large and close the values`, async (t) => {
    const db = await openDb(t);
    const arbitraryRows = fc.constantFrom(...bases).chain((base) => {
      const value = fc.option(fc.bigInt(-1000n, 1000n).map((offset) => convert(base + offset)));
      return fc.array(fc.record({ x: value, y: value }), { maxLength: 30 });
    });
    await assertProperty(t, arbitraryRows, async (rows) => {
      const query = db.from(rows, { x: type.nullable(), y: type.nullable() });
      checkClose(await query.aggregate(statistics).first(), rows);
    });
  });
}

const CASES = [
  [types.float(), [], { variance: null, stddev: null, corr: null }],
  [types.float(), [5], { variance: null, stddev: null, corr: null }],
  [types.float(), [1e9 + 1, 1e9 + 2, 1e9 + 3], { variance: 1, stddev: 1, corr: 1 }],
  [types.float(), [1e15 + 1, 1e15 + 2, 1e15 + 3], { variance: 1, stddev: 1, corr: 1 }],
  [types.float(), [0.1, 0.1, 0.1], { variance: 0, stddev: 0, corr: null }],
  [types.float(), [1e300, 1e300], { variance: 0, stddev: 0, corr: null }],
  [types.float(), [1, Infinity], { variance: NaN, stddev: NaN, corr: NaN }],
  [types.float(), [NaN, 1], { variance: NaN, stddev: NaN, corr: NaN }],
  [types.decimal(9, 2), ['0.50', '1.00', '1.50'], { variance: 0.25, stddev: 0.5, corr: 1 }],
];
for (const [type, values, expected] of CASES) {
  test(`the statistics of [${values}]`, async (t) => {
    const rows = fromValues(await openDb(t), values, type).select((r) => ({ x: r.v, y: r.v }));
    t.deepEqual(await rows.aggregate(statistics).first(), expected);
  });
}

test('partial groups that were spilled merge as precisely', async (t) => {
  const [GROUPS, SIZE] = [150_000, 6];
  // A group's rows come in two runs, far apart.
  const rowAt = (i) => ({
    key: Math.floor((2 * i) / SIZE) % GROUPS,
    x: i % 11 === 0 ? null : 1e15 + (scramble(i) % 100),
    y: scramble(i + 1) % 7,
  });
  const rowsOf = (key) =>
    [key, key + GROUPS].flatMap((run) => times(SIZE / 2, (i) => rowAt((run * SIZE) / 2 + i)));
  const db = await openDb(t);
  const schema = { key: types.int(), x: types.float().nullable(), y: types.int32() };
  const rows = db.from(generate(GROUPS * SIZE, rowAt), schema);
  const groups = await rows.groupBy('key').aggregate(statistics).toArray();
  t.is(groups.length, GROUPS);
  for (const group of groups) checkClose(group, rowsOf(group.key));
  assertSpilled(t, db);
});

test('statistics need numbers', async (t) => {
  const rows = (await openDb(t)).from([], { n: types.int(), name: types.string() });
  const refuses = (aggregate, message) =>
    t.throws(() => rows.aggregate((r) => ({ v: aggregate(r) })), {
      instanceOf: TypeError,
      message,
    });
  refuses((r) => r.name.stddev(), /stddev needs numbers, not column "name"/);
  refuses((r) => r.n.corr(r.name), /corr needs numbers, not column "name"/);
  refuses((r) => r.n.corr(), /an operand of corr/);
});

test.serial('a hundred quantiles of large groups fit the smallest budget', async (t) => {
  const db = await openDb(t, { threads: 4 });
  const rows = times(300_002, (i) => ({ group: i % 2, x: (Math.floor(i / 2) * 7) % 150_001 }));
  const percentiles = await db
    .from(rows, { group: types.int(), x: types.int() })
    .groupBy('group')
    .aggregate((r) => Object.fromEntries(times(101, (p) => [`p${p}`, r.x.quantile(p / 100)])))
    .omit('group')
    .toArray();
  const expected = Object.fromEntries(times(101, (p) => [`p${p}`, 1500 * p]));
  assertRowsClose(t, percentiles, [expected, expected]);
});
