import { expectTypeOf } from 'expect-type';
import { lit, t, when, type Columns, type Condition, type Expr } from 'spillway';
import { everything, orders, rowOf, type Order } from './shop.js';

const arithmetic = everything.select((r) => ({
  ints: r.small.add(r.whole).mul(2),
  withBig: r.whole.add(r.big),
  bigByNumber: r.big.mul(2),
  withFloat: r.big.mul(r.real),
  money: r.price.mul(1.5).add('0.10').round(2),
  quotient: r.big.div(r.price),
  byConstant: r.whole.mod(2),
  byColumn: r.whole.mod(r.small),
  withNull: r.whole.add(r.maybe),
}));
expectTypeOf(rowOf(arithmetic)).toEqualTypeOf<{
  ints: number;
  withBig: bigint;
  bigByNumber: bigint;
  withFloat: number;
  money: string;
  quotient: number;
  byConstant: number;
  byColumn: number | null;
  withNull: number | null;
}>();

const times = everything.select((r) => ({
  later: r.at.add(1000),
  earlier: r.exact.sub(r.whole),
  elapsed: r.at.sub(new Date()),
  tomorrow: r.day.add(1),
  days: r.day.sub('2030-01-01'),
}));
expectTypeOf(rowOf(times)).toEqualTypeOf<{
  later: Date;
  earlier: string;
  elapsed: number;
  tomorrow: string;
  days: number;
}>();

const logic = everything.select((r) => ({
  certain: r.flag.and(r.whole.between(1, r.real), r.text.in(['a', 'b'])),
  uncertain: r.flag.or(r.maybe.gt(1)).not(),
  isNull: r.maybe.isNull(),
  is: r.maybe.isNot(null),
}));
expectTypeOf(rowOf(logic)).toEqualTypeOf<{
  certain: boolean;
  uncertain: boolean | null;
  isNull: boolean;
  is: boolean;
}>();

const choices = everything.select((r) => ({
  filled: r.maybe.coalesce(0),
  unfilled: r.maybe.coalesce(r.maybe),
  size: when(r.maybe.gt(9), 'large', 'small'),
  price: when(r.flag, r.price, 0),
  orNull: when(r.flag, r.at, null),
  cast: r.maybe.cast(t.string()),
  constant: lit(1n),
}));
expectTypeOf(rowOf(choices)).toEqualTypeOf<{
  filled: number;
  unfilled: number | null;
  size: string;
  price: string;
  orNull: Date | null;
  cast: string | null;
  constant: bigint;
}>();

const strings = orders.select((r) => ({
  tidy: r.city.trim().lower().slice(0, r.id).concat('-', r.city.upper()),
  joined: r.city.concat(r.note),
  length: r.note.length(),
  certain: r.city.startsWith('O').and(r.city.matches(/o$/i), r.city.includes(r.city)),
  uncertain: r.city.endsWith(r.note),
}));
expectTypeOf(rowOf(strings)).toEqualTypeOf<{
  tidy: string;
  joined: string | null;
  length: number | null;
  certain: boolean;
  uncertain: boolean | null;
}>();

const calendar = everything.select((r) => ({
  year: r.day.year(),
  hour: r.exact.hour({ timeZone: 'Europe/Oslo' }),
  week: r.at.truncate('week'),
  month: r.day.truncate('month'),
  cut: r.text.slice(r.maybe),
}));
expectTypeOf(rowOf(calendar)).toEqualTypeOf<{
  year: number;
  hour: number;
  week: Date;
  month: string;
  cut: string | null;
}>();

const statistics = everything.groupBy('flag').aggregate((r) => ({
  kinds: r.maybe.countDistinct(),
  spread: r.price.stddev(),
  corr: r.big.corr(r.real),
  median: r.big.median(),
  tail: r.maybe.quantile(0.99),
  first: r.at.first(),
  last: r.maybe.last(),
}));
expectTypeOf(rowOf(statistics)).toEqualTypeOf<{
  flag: boolean;
  kinds: number;
  spread: number | null;
  corr: number | null;
  median: number;
  tail: number | null;
  first: Date;
  last: number | null;
}>();

// Conditions can be built by helpers, and a piece at a time.
const isLarge = (order: Columns<typeof Order>): Condition => order.amount.gt(100);
orders.where(isLarge);
orders.where((r) => {
  let condition: Expr<'boolean'> = r.id.gt(0);
  for (const note of ['a', 'b']) condition = condition.and(r.note.ne(note), isLarge(r));
  return condition;
});

everything.select((r) => ({
  // @ts-expect-error a number is not compared with text
  a: r.whole.eq('1'),
  // @ts-expect-error nor with a column of text
  b: r.whole.eq(r.text),
  // @ts-expect-error null is tested with isNull
  c: r.maybe.eq(null),
  // @ts-expect-error text has no sum
  d: r.text.sum(),
  // @ts-expect-error a number is not a condition
  e: r.flag.and(r.whole),
  // @ts-expect-error times are not added together
  f: r.at.add(r.at),
  // @ts-expect-error a string is not a list of values
  g: r.text.in('ab'),
  // @ts-expect-error a number has no case
  h: r.whole.lower(),
  // @ts-expect-error a number is cast before it is joined to text
  i: r.text.concat(r.whole),
  // @ts-expect-error a position is whole
  j: r.text.slice(r.real),
  // @ts-expect-error text has no year
  k: r.text.year(),
  // @ts-expect-error there is no such unit
  l: r.at.truncate('days'),
  // @ts-expect-error text has no correlation
  m: r.real.corr(r.text),
}));
