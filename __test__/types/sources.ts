import { expectTypeOf } from 'expect-type';
import { count, desc, open, t, type NewRow, type Query, type Row } from 'spillway';
import { customers, db, everything, Order, orders, rowOf } from './shop.js';

// Each column type has its JavaScript value.
expectTypeOf(rowOf(everything)).toEqualTypeOf<{
  flag: boolean;
  small: number;
  whole: number;
  big: bigint;
  single: number;
  real: number;
  price: string;
  text: string;
  blob: Uint8Array;
  day: string;
  at: Date;
  exact: string;
  maybe: number | null;
}>();

// Results carry the row type.
type OrderRow = Row<typeof Order>;
expectTypeOf(orders).toEqualTypeOf<Query<typeof Order>>();
expectTypeOf(await orders.toArray()).toEqualTypeOf<OrderRow[]>();
expectTypeOf(await orders.first()).toEqualTypeOf<OrderRow | undefined>();
expectTypeOf(await orders.schema()).toEqualTypeOf<typeof Order>();
for await (const order of orders) expectTypeOf(order).toEqualTypeOf<OrderRow>();
for await (const batch of orders.batches()) expectTypeOf(batch).toEqualTypeOf<OrderRow[]>();

// `from` takes anything iterable, and a nullable column may be left out.
const order: NewRow<typeof Order> = { id: 1, customer: 2, city: 'Oslo', amount: 3 };
db.from([order], Order);
db.from(orders, Order);
db.from(async function* () {
  yield order;
}, Order);
// @ts-expect-error a column that is not nullable is missing
db.from([{ id: 1 }], Order);
// @ts-expect-error the wrong type of value
db.from([{ id: '1' }], { id: t.int() });
// @ts-expect-error a type is made by calling its function
db.from([], { id: t.int });

// With no schema, any name and any operation compile, and what can be known is kept.
const untyped = db.csv('orders.csv');
expectTypeOf(rowOf(untyped)).toEqualTypeOf<{ [name: string]: unknown }>();
expectTypeOf(rowOf(untyped.select('a', 'b'))).toEqualTypeOf<{ a: unknown; b: unknown }>();
const report = untyped
  .where((r) => r.amount.gt(100).and(r.city.eq('Oslo')).or(r.urgent))
  .rename({ buyer: 'customer' })
  .join(customers, { on: { customer: 'cid' } })
  .join(db.csv('regions.csv'), { on: 'country' })
  .groupBy('city', 'name')
  .aggregate((r) => ({ n: count(), total: r.amount.mul(r.rate).sum(), mean: r.amount.mean() }))
  .orderBy(desc('total'));
expectTypeOf(rowOf(report)).toEqualTypeOf<{
  city: unknown;
  name: string;
  n: number;
  total: unknown;
  mean: number | null;
}>();
const derived = rowOf(untyped.derive((r) => ({ id: r.id.cast(t.int()) })).omit('note'));
expectTypeOf(derived.id).toEqualTypeOf<number | null>();
expectTypeOf(derived.city).toBeUnknown();
db.csv('more.csv', { schema: await untyped.schema() }).where((r) => r.amount.gt(1));

// A function can take a query of any schema.
declare function print(query: Query): void;
print(orders);

await using scoped = await open();
expectTypeOf(scoped.stats().memory.peak).toBeNumber();
// @ts-expect-error a misspelled option
await open({ memroy: '64MiB' });
