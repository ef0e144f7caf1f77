import { expectTypeOf } from 'expect-type';
import { t } from 'spillway';
import { orders, rowOf } from './shop.js';

const Word = { word: t.string(), length: t.int().nullable() };
type WordRow = { word: string; length: number | null };

expectTypeOf(orders.filter((order) => order.note?.includes('x'))).toEqualTypeOf(orders);
expectTypeOf(rowOf(orders.map(({ city }) => ({ word: city }), Word))).toEqualTypeOf<WordRow>();
expectTypeOf(
  rowOf(orders.flatMap(({ city }) => city.split(' ').map((word) => ({ word })), Word)),
).toEqualTypeOf<WordRow>();

const transformed = orders.transform(async function* (rows) {
  for await (const order of rows) {
    expectTypeOf(order).toEqualTypeOf(rowOf(orders));
    yield { word: order.city, length: 1 };
  }
}, Word);
expectTypeOf(rowOf(transformed)).toEqualTypeOf<WordRow>();

// @ts-expect-error a word is a string
orders.map(({ id }) => ({ word: id }), Word);
// @ts-expect-error a promise is not a row
orders.map(async ({ city }) => ({ word: city }), Word);
// @ts-expect-error a row is not an iterable of rows
orders.flatMap(({ city }) => ({ word: city }), Word);
// @ts-expect-error the schema is required
orders.map((order) => order);
