// Mixing types never rounds a value silently, and comparing them never overflows.

import test from 'ava';
import { types } from 'spillway';
import { fromValues, openDb, valuesOf } from './support/database.js';

const ODD = 2n ** 53n + 1n;
const NINES = '9'.repeat(38);
const [bigint, float, huge] = [types.bigint(), types.float(), types.decimal(38, 0)];
const [money, nanoseconds] = [types.decimal(20, 2), types.timestamp('ns')];

const compute = async (t, type, value, expression) =>
  valuesOf(fromValues(await openDb(t), [value], type).select((r) => ({ v: expression(r.v) })));

for (const [type, value, expression, expected] of [
  [bigint, 1234567890123456789n, (v) => v.mod(1e16), 4567890123456789n],
  [bigint, ODD, (v) => v.coalesce(1e18), ODD],
  [bigint, 3n, (v) => v.mul(0.5), 1.5],
  [huge, NINES, (v) => v.gt(0.5), true],
  [huge, `-${NINES}`, (v) => v.lt(-0.5), true],
  [huge, NINES, (v) => v.in([0.5]), false],
  [huge, `${ODD}`, (v) => v.in([ODD - 1n, NaN]), false],
  [huge, `${ODD}`, (v) => v.cast(float).lt(v), true],
  [money, '0.10', (v) => v.eq(v.cast(float)), true],
  [money, '123456789012345678.00', (v) => v.gt(Number.EPSILON), true],
  [float, 2 ** 53, (v) => v.in([ODD]), false],
  [types.float32(), 16777217, (v) => v.eq(16777217), true],
  [nanoseconds, '2031-01-01T00:00:00Z', (v) => v.between('0001-01-01', '9999-12-31'), true],
  [types.date(), '9999-12-31', (v) => v.in(['2031-01-01T00:00:00.000000001Z']), false],
]) {
  test(`${expression} of ${value} as ${type}`, async (t) => {
    t.deepEqual(await compute(t, type, value, expression), [expected]);
  });
}

for (const [type, value, expression] of [
  [bigint, ODD, (v) => v.coalesce(0.5)],
  [bigint, ODD, (v) => v.add(0.5)],
  [huge, `${ODD}`, (v) => v.coalesce(NaN)],
]) {
  test(`${expression} does not round ${value} as ${type}`, async (t) => {
    await t.throwsAsync(compute(t, type, value, expression), { code: 'OVERFLOW' });
  });
}

for (const [type, [equal, unequal], otherType, others] of [
  [huge, [`${ODD - 1n}`, `${ODD}`], float, [2 ** 53, 0.5, NaN]],
  [bigint, [ODD - 1n, ODD], float, [2 ** 53, 0.5, 1e300]],
  [money, ['0.10', '0.11'], float, [0.1, 0.111]],
  [huge, ['1', NINES], money, ['1.00']],
  [types.date(), ['2031-01-01', '9999-12-31'], nanoseconds, ['2031-01-01T00:00:00Z']],
]) {
  test(`keys of ${type} match only equal keys of ${otherType}`, async (t) => {
    const db = await openDb(t);
    const [left, right] = [
      fromValues(db, [equal, unequal], type),
      fromValues(db, others, otherType),
    ];
    t.deepEqual(await valuesOf(left.join(right, { on: 'v' })), [equal]);
    t.deepEqual(await valuesOf(left.join(right, { on: 'v', kind: 'anti' })), [unequal]);
    t.is(await right.join(left, { on: 'v' }).count(), 1);
  });
}

test('a mean does not overflow where the sum would', async (t) => {
  const db = await openDb(t);
  const mean = (...values) =>
    valuesOf(fromValues(db, values, huge).aggregate((r) => ({ v: r.v.mean() })));
  t.deepEqual(await mean(NINES, NINES), [1e38]);
  t.deepEqual(await mean('-1', '-2'), [-1.5]);
});
