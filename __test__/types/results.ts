import { expectTypeOf } from 'expect-type';
import { desc, type Cursor, type PlanNode, type Row, type TempTable } from 'spillway';
import { db, Order, orders } from './shop.js';

type OrderRow = Row<typeof Order>;

const { signal } = new AbortController();

for await (const { key, rows } of orders.groupBy('city', 'note').groups(desc('id'), { signal })) {
  expectTypeOf(key).toEqualTypeOf<{ city: string; note: string | null }>();
  for await (const row of rows) expectTypeOf(row).toEqualTypeOf<OrderRow>();
}
// @ts-expect-error no such column
orders.groupBy('city').groups('price');

await using cursor = await orders.cursor();
expectTypeOf(cursor.hasNext()).toEqualTypeOf<boolean>();
for await (const row of cursor) expectTypeOf(row).toEqualTypeOf<OrderRow>();

const table = await db.table('orders', Order, { key: 'id' });
for await (const block of table.blocks({ pages: 4 })) {
  expectTypeOf(block).toEqualTypeOf<Cursor<OrderRow>>();
}

await using temp = await orders.materialize({ signal });
expectTypeOf(temp).toEqualTypeOf<TempTable<typeof Order>>();
expectTypeOf(temp.concat(table)).toEqualTypeOf(orders);

const plan = await orders.explain({ analyze: true });
expectTypeOf(plan.children).toEqualTypeOf<PlanNode[]>();
expectTypeOf(plan.rows).toEqualTypeOf<number | undefined>();
