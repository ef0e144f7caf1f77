import { expectTypeOf } from 'expect-type';
import { desc, t, type Query, type Schema } from 'spillway';
import { db, orders, rowOf } from './shop.js';

const small = db.from([], { id: t.int32(), name: t.string() });
const large = db.from([], { name: t.string().nullable(), id: t.bigint() });
type Either = { id: bigint; name: string | null };

// Each column gets a type that holds those of all the inputs.
expectTypeOf(small.concat(small)).toEqualTypeOf(small);
expectTypeOf(rowOf(small.concat(large))).toEqualTypeOf<Either>();
expectTypeOf(rowOf(large.concat(small))).toEqualTypeOf<Either>();
expectTypeOf(db.merge([small, small], 'id', desc('name'))).toEqualTypeOf(small);
expectTypeOf(rowOf(db.merge([small, large], 'id'))).toEqualTypeOf<Either>();
expectTypeOf(db.merge([await small.materialize()], 'id')).toEqualTypeOf(small);
expectTypeOf(rowOf(small.concat(db.csv('more.csv'))).id).toBeUnknown();

export function twice<S extends Schema>(query: Query<S>, key: keyof S & string): Query<S> {
  return db.merge([query.concat(query)], key);
}

// @ts-expect-error only one side has the column name
small.concat(small.omit('name'));
// @ts-expect-error only one side has the column name
small.omit('name').concat(small);
// @ts-expect-error no such column
db.merge([small], 'city');

expectTypeOf(orders.distinct()).toEqualTypeOf(orders);
expectTypeOf(orders.distinctBy(['city', 'customer'], { keep: 'last' })).toEqualTypeOf(orders);
expectTypeOf(orders.groupBy('city').top(3, desc('amount'), 'id')).toEqualTypeOf(orders);

// @ts-expect-error distinct takes no columns
orders.distinct('city');
// @ts-expect-error no such column
orders.distinctBy('town');
// @ts-expect-error no such column
orders.groupBy('city').top(3, desc('price'));
