import { expectTypeOf } from 'expect-type';
import {
  lit,
  open,
  t,
  type Key,
  type LargeList,
  type NewRow,
  type Query,
  type Row,
  type Table,
} from 'spillway';
import { customers, db, Order, orders as orderFile, rowOf } from './shop.js';

await using file = await open('shop.db', { shared: true, lockTimeout: 100 });
await open(new URL('file:///shop.db'));

// A table is a query, and its key has its column's type.
type OrderRow = Row<typeof Order>;
const orders = await file.table('orders', Order, {
  key: 'id',
  indexes: { byCity: { on: ['city', 'amount'] } },
});
const order = { id: 1, customer: 2, city: 'Oslo', amount: 3 };
expectTypeOf(orders).toEqualTypeOf<Table<typeof Order, 'id'>>();
expectTypeOf(orders).toExtend<Query<typeof Order>>();
expectTypeOf(orders.get(1)).toEqualTypeOf<OrderRow | undefined>();
expectTypeOf(await orders.insert(order)).toBeNumber();
expectTypeOf(await orders.update(1, { note: null })).toBeBoolean();
expectTypeOf(rowOf(orders.join(customers, { on: { customer: 'cid' } })).country).toBeString();
expectTypeOf(rowOf(customers.join(orders, { on: { cid: 'customer' } })).city).toBeString();
expectTypeOf(rowOf(orders.orderBy('city').after(order))).toEqualTypeOf<OrderRow>();
// @ts-expect-error the wrong type of key
orders.get('1');
// @ts-expect-error a column is missing
await orders.insert({ id: 1 });
// @ts-expect-error there is no such column
await orders.insert({ ...order, colour: 'red' });
// @ts-expect-error the column is not nullable
await orders.update(1, { city: null });
// @ts-expect-error the key is not a column
await db.table('orders', Order, { key: 'uid' });
// @ts-expect-error an index is on a column that does not exist
await db.table('orders', Order, { indexes: { byTown: { on: ['town'] } } });

// Bulk writes take objects and queries, with a schema or without.
await orders.insertMany([order]);
await orders.insertMany(orderFile);
await orders.upsertMany(db.csv('big.csv'), { signal: AbortSignal.timeout(1) });
// @ts-expect-error the wrong type of value
await orders.insertMany([{ ...order, id: '1' }]);

await orders.updateWhere((r) => r.city.eq('Oslo'), { amount: 0 });
await orders.updateWhere(
  () => lit(true),
  (r) => ({ amount: r.amount.mul(2), note: null, city: 'Rome' }),
);
await orders.updateWhere(
  () => lit(true),
  // @ts-expect-error a number is not a city
  (r) => ({ city: r.amount }),
);

// A key of several columns is an array, and a table with none has record ids.
const byCity = await db.table('byCity', Order, { key: ['city', 'id'] });
expectTypeOf(await byCity.insert(order)).toEqualTypeOf<[string, number]>();
expectTypeOf<Key<typeof Order, ['city']>>().toBeString();
byCity.get(['Oslo', 1] as const);
// @ts-expect-error half a key
byCity.get(['Oslo']);
const log = await db.table('log', { text: t.string() });
expectTypeOf(await log.insert({ text: 'a' })).toBeNumber();
expectTypeOf(log.get(1)).toEqualTypeOf<{ text: string } | undefined>();

// A serial is optional going in, and an int coming out.
const Ticket = { id: t.serial(), title: t.string() };
const tickets = await db.table('tickets', Ticket, { key: 'id' });
expectTypeOf<NewRow<typeof Ticket>>().toEqualTypeOf<{ title: string; id?: number | undefined }>();
expectTypeOf(await tickets.insert({ title: 'a' })).toBeNumber();
expectTypeOf(rowOf(tickets.where((r) => r.id.gt(1)))).toEqualTypeOf<{
  id: number;
  title: string;
}>();

// A function can take a table with any key, and a stored table needs no schema.
declare function audit(table: Table<typeof Order>): void;
audit(orders);
audit(byCity);
declare function anyTable(table: Table): void;
anyTable(orders);
const stored = await db.table('orders');
expectTypeOf(stored.get(1)).toEqualTypeOf<{ [name: string]: unknown } | undefined>();
await stored.insert(order);

expectTypeOf(await db.transaction(async (tx) => tx.run(() => orders.insert(order)))).toBeNumber();

// Lists of rows, and of single values.
const Trade = { at: t.timestamp(), ticker: t.string(), qty: t.int32() };
type TradeRow = Row<typeof Trade>;
const trades = await db.largeList('trades', { owner: t.string(), element: Trade, key: 'at' });
const account = trades.of('1985672');
const at = new Date();
expectTypeOf(trades).toExtend<LargeList<ReturnType<typeof t.string>, typeof Trade, 'at'>>();
expectTypeOf(await account.add({ at, ticker: 'IBM', qty: 1 })).toEqualTypeOf<Date>();
expectTypeOf(account.find(at)).toEqualTypeOf<TradeRow | undefined>();
expectTypeOf(await account.range(at, at, { where: (r) => r.qty.gt(1) })).toEqualTypeOf<
  TradeRow[]
>();
for await (const trade of account) expectTypeOf(trade).toEqualTypeOf<TradeRow>();
expectTypeOf(rowOf(trades.query())).toEqualTypeOf<{
  owner: string;
  at: Date;
  ticker: string;
  qty: number;
}>();
await trades.addMany([{ owner: '1', at, ticker: 'IBM', qty: 1 }]);
// @ts-expect-error the wrong type of owner
trades.of(1);
// @ts-expect-error an element with a schema needs a key
await db.largeList('trades', { owner: t.string(), element: Trade });

const byTicker = await db.largeList('byTicker', {
  owner: t.int(),
  element: Trade,
  key: ['ticker', 'at'],
});
await byTicker.of(1).range('A', ['IBM', at]);
await byTicker.of(1).findFrom(['IBM'], 10);

const tags = (await db.largeList('tags', { owner: t.int(), element: t.string() })).of(1);
expectTypeOf(await tags.scan({ where: (r) => r.value.ne('') })).toEqualTypeOf<string[]>();
expectTypeOf(rowOf(tags.query())).toEqualTypeOf<{ value: string }>();
// @ts-expect-error the wrong type of element
await tags.add(1);
