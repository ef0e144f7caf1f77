import { inspect } from 'node:util';
import test from 'ava';
import { lit, types, when } from 'spillway';
import { assertRecovered, openDb, valuesOf } from './support/database.js';
import { SCALARS } from './support/scalars.js';

/** Each of `columns` is `[kind, ...values]`. The result is the one column `v`. */
function compute(db, columns, expression) {
  const entries = Object.entries(columns);
  const each = (make) => Object.fromEntries(entries.map(([name, column]) => [name, make(column)]));
  const rows = entries[0][1].slice(1).map((_, i) => each((column) => column[i + 1]));
  const schema = each(([kind, ...values]) =>
    values.includes(null) ? SCALARS[kind].type.nullable() : SCALARS[kind].type,
  );
  return db.from(rows, schema).select((r) => ({ v: expression(r) }));
}

const title = (_, columns, expression) =>
  `${expression} over ${inspect(columns, { breakLength: Infinity, compact: true })}`;

const gives = test.macro({
  title,
  async exec(t, columns, expression, values, type) {
    const query = compute(await openDb(t), columns, expression);
    t.deepEqual(await valuesOf(query), values);
    if (type) t.deepEqual(await query.schema(), { v: type });
  },
});

const doesNotFit = test.macro({
  title: (...args) => `${title(...args)} fails`,
  async exec(t, columns, expression, code = /^OVERFLOW$/) {
    const db = await openDb(t);
    t.regex((await t.throwsAsync(compute(db, columns, expression).toArray())).code, code);
    await assertRecovered(t, db);
  },
});

const [T, F, N] = [true, false, null];

const logic = {
  a: ['boolean', T, T, T, F, F, F, N, N, N],
  b: ['boolean', T, F, N, T, F, N, T, F, N],
};
test(gives, logic, (r) => r.a.and(r.b), [T, F, N, F, F, F, N, F, N]);
test(gives, logic, (r) => r.a.or(r.b), [T, T, T, T, F, N, T, N, N]);
test(gives, logic, (r) => r.a.not(), [F, F, F, T, T, T, N, N, N]);
test(gives, logic, (r) => r.a.eq(r.b), [T, F, N, F, T, N, N, N, N]);
test(gives, logic, (r) => r.a.is(r.b), [T, F, F, F, T, F, F, F, T], types.boolean());

const ints = { a: ['int32', 1, 2, 3, N] };
test(gives, ints, (r) => r.a.ne(2), [T, F, T, N]);
test(gives, ints, (r) => r.a.lt(2.5), [T, T, F, N]);
test(gives, ints, (r) => r.a.eq(2 ** 32 + 1), [F, F, F, N]);
test(gives, ints, (r) => r.a.between(1, 2), [T, T, F, N]);
test(gives, ints, (r) => r.a.in([1, 3]), [T, F, T, N]);
test(gives, ints, (r) => r.a.in([1, null]), [T, N, N, N]);
test(gives, ints, (r) => r.a.is(null), [F, F, F, T]);
test(gives, ints, (r) => r.a.isNot(2), [T, F, T, T]);
test(gives, ints, (r) => r.a.isNotNull(), [T, T, T, F]);
test(gives, ints, (r) => r.a.coalesce(0), [1, 2, 3, 0]);
test(gives, ints, (r) => r.a.coalesce(0.5), [1, 2, 3, 0.5], types.float());
test(gives, ints, (r) => when(r.a.gt(1), 'big', 'small'), ['small', 'big', 'big', 'small']);
test(gives, ints, (r) => when(r.a.eq(1), null, r.a), [N, 2, 3, N]);
test(gives, ints, (r) => lit(10).sub(r.a), [9, 8, 7, N], types.int().nullable());
for (const value of ['é', 1.5, -0, NaN, 2n ** 60n, true, new Date(-1), Uint8Array.of(0, 255)]) {
  test(`lit(${inspect(value)}) fills a column`, async (t) => {
    const query = compute(await openDb(t), { a: ['int', 1, 2] }, () => lit(value));
    t.deepEqual(await valuesOf(query), [value, value]);
  });
}

// Comparisons follow the one order, and are exact across types.
const floats = { a: ['float', -0, Infinity, NaN] };
test(gives, floats, (r) => r.a.eq(0), [T, F, F]);
test(gives, floats, (r) => r.a.gt(Infinity), [F, F, T]);
test(gives, floats, (r) => r.a.in([0, NaN]), [T, F, T]);
test(gives, { a: ['string', '\uFFFD', '😀'] }, (r) => r.a.gt('\uFFFD'), [F, T]);
test(gives, { a: ['bigint', 5n, 6n] }, (r) => r.a.eq(5), [T, F]);
test(gives, { a: ['bigint', 2n ** 53n + 1n], b: ['float', 2 ** 53] }, (r) => r.a.gt(r.b), [T]);
test(gives, { a: ['decimal', '0.10', '0.11'] }, (r) => r.a.eq(0.1), [T, F]);
test(gives, { a: ['decimal', '0.10', '0.11'] }, (r) => r.a.gt('0.105'), [F, T]);
test(gives, { a: ['date', '2031-03-30', '2031-04-01'] }, (r) => r.a.lt('2031-03-31'), [T, F]);
const instants = { a: ['timestamp', new Date(0), new Date(1500)] };
test(gives, instants, (r) => r.a.gt(new Date(0)), [F, T]);
test(gives, instants, (r) => r.a.eq('1970-01-01T02:00:00+02:00'), [T, F]);

test(gives, { a: ['int32', 2e9] }, (r) => r.a.add(r.a), [4e9], types.int());
test(gives, { a: ['int32', -(2 ** 31)] }, (r) => r.a.abs(), [2 ** 31], types.int());
test(gives, { a: ['int', 0] }, (r) => r.a.mul(-1), [0]);
test(gives, { a: ['int', 7, -7] }, (r) => r.a.div(2), [3.5, -3.5], types.float());
test(gives, { a: ['int', 1, -1, 0] }, (r) => r.a.div(0), [Infinity, -Infinity, NaN]);
test(gives, { a: ['int', 7, -7] }, (r) => r.a.mod(3), [1, -1], types.int());
test(gives, { a: ['int', 7, 7], b: ['int', 4, 0] }, (r) => r.a.mod(r.b), [3, N]);
test(gives, { a: ['bigint', -(2n ** 63n)] }, (r) => r.a.mod(-1), [0n]);
test(gives, { a: ['int', 3] }, (r) => r.a.pow(2).add(16).sqrt(), [5], types.float());
test(gives, { a: ['int', 3], b: ['bigint', 2n ** 60n] }, (r) => r.a.add(r.b), [2n ** 60n + 3n]);
test(gives, { a: ['int', 3], b: ['float32', 0.5] }, (r) => r.a.mul(r.b), [1.5], types.float());
const fractions = { a: ['float', 1.26, -1.74] };
test(gives, fractions, (r) => r.a.floor(), [1, -2]);
test(gives, fractions, (r) => r.a.ceil(), [2, -1]);
test(gives, fractions, (r) => r.a.round(), [1, -2]);
test(gives, fractions, (r) => r.a.round(1), [1.3, -1.7]);

const money = { a: ['decimal', '0.10', '-9999999.99'], b: ['decimal', '0.20', '9999999.99'] };
test(gives, money, (r) => r.a.add(r.b), ['0.30', '0.00']);
test(gives, money, (r) => r.a.sub(r.b), ['-0.10', '-19999999.98']);
test(gives, money, (r) => r.a.mul(r.b), ['0.0200', '-99999999800000.0001']);
test(gives, money, (r) => r.a.mul(3), ['0.30', '-29999999.97']);
test(gives, money, (r) => r.a.div(r.b), [0.5, -1], types.float());

test(
  gives,
  { ...instants, b: ['timestamp', new Date(1), new Date(0)] },
  (r) => r.a.sub(r.b),
  [-1, 1500],
);
test(gives, instants, (r) => r.a.sub(1), [new Date(-1), new Date(1499)]);
test(gives, { a: ['date', '2032-02-28'] }, (r) => r.a.add(2), ['2032-03-01']);
test(gives, { a: ['date', '2032-03-01'], b: ['date', '2032-02-01'] }, (r) => r.a.sub(r.b), [29]);

test(doesNotFit, { a: ['int', Number.MAX_SAFE_INTEGER] }, (r) => r.a.add(1));
test(doesNotFit, { a: ['int', 2 ** 40] }, (r) => r.a.mul(r.a));
test(doesNotFit, { a: ['bigint', 2n ** 63n - 1n] }, (r) => r.a.add(1));
test(doesNotFit, { a: ['bigint', -(2n ** 63n)] }, (r) => r.a.abs());
test(doesNotFit, { a: ['wideDecimal', '9'.repeat(28)] }, (r) => r.a.add(r.a));

// A value that is not used cannot fail the query.
const risky = { a: ['int', 2 ** 40, 2] };
test(gives, risky, (r) => when(r.a.lt(10), r.a.mul(r.a), 0), [0, 4]);
test(gives, { a: ['int', N], b: ['int', 2 ** 40] }, (r) => r.a.add(r.b).mul(r.b), [N]);

const digits = { a: ['string', 'x', '5'], b: ['boolean', F, T] };
const isLarge = (r) => r.a.cast(types.int()).gt(1);
test(gives, digits, (r) => r.b.and(isLarge(r)), [F, T]);
test(gives, digits, (r) => r.b.not().or(lit(false), isLarge(r)), [T, T]);
test(gives, { ...digits, b: ['boolean', N, T] }, (r) => when(r.b.and(isLarge(r)), 1, 0), [0, 1]);
test(doesNotFit, digits, (r) => r.b.or(isLarge(r)), /BAD_INPUT/);

test(gives, { a: ['string', '12', N] }, (r) => r.a.cast(types.int32()), [12, N]);
test(gives, { a: ['float', 3] }, (r) => r.a.cast(types.bigint()), [3n], types.bigint());
test(gives, { a: ['int', 3] }, (r) => r.a.cast(types.decimal(4, 2)), ['3.00']);
test(gives, { a: ['decimal', '1.50'] }, (r) => r.a.cast(types.float()), [1.5]);
test(gives, { a: ['float', 0.1] }, (r) => r.a.cast(types.float32()), [Math.fround(0.1)]);
test(gives, { a: ['date', '1970-01-02'] }, (r) => r.a.cast(types.timestamp()), [new Date(864e5)]);

const UNFIT = /^(BAD_INPUT|OVERFLOW)$/;
test(doesNotFit, { a: ['string', 'twelve'] }, (r) => r.a.cast(types.int()), UNFIT);
test(doesNotFit, { a: ['float', 2.5] }, (r) => r.a.cast(types.int()), UNFIT);
test(doesNotFit, { a: ['float', NaN] }, (r) => r.a.cast(types.int()), UNFIT);
test(doesNotFit, { a: ['int', 2 ** 31] }, (r) => r.a.cast(types.int32()), UNFIT);
test(doesNotFit, { a: ['bigint', 2n ** 53n] }, (r) => r.a.cast(types.int()), UNFIT);
test(doesNotFit, { a: ['decimal', '1.25'] }, (r) => r.a.cast(types.decimal(9, 1)), UNFIT);
const microsecond = { a: ['microseconds', '1970-01-01T00:00:00.000001Z'] };
test(doesNotFit, microsecond, (r) => r.a.cast(types.timestamp()), UNFIT);

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  const column = { a: [kind, ...ascending] };

  test(`${kind} is the same once cast to text and back`, async (t) => {
    const query = compute(await openDb(t), column, (r) => r.a.cast(types.string()).cast(type));
    t.deepEqual(await valuesOf(query), ascending);
  });

  test(`each edge value of ${kind} is a literal that splits the rest`, async (t) => {
    const db = await openDb(t);
    for (const [at, value] of ascending.entries()) {
      const side = (r) => when(r.a.lt(value), -1, when(r.a.eq(value), 0, 1));
      const sides = ascending.map((_, i) => Math.sign(i - at));
      t.deepEqual(await valuesOf(compute(db, column, side)), sides, inspect(value));
    }
  });
}
