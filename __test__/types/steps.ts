import { expectTypeOf } from 'expect-type';
import { asc, count, desc, lit, when } from 'spillway';
import { everything, orders, rowOf } from './shop.js';

const narrow = orders.select('id', 'note');
expectTypeOf(rowOf(narrow)).toEqualTypeOf<{ id: number; note: string | null }>();
expectTypeOf(rowOf(narrow.omit('id'))).toEqualTypeOf<{ note: string | null }>();
expectTypeOf(rowOf(narrow.rename({ id: 'key' }))).toEqualTypeOf<{
  key: number;
  note: string | null;
}>();
expectTypeOf(rowOf(narrow.rename({ id: 'note', note: 'id' }))).toEqualTypeOf<{
  id: string | null;
  note: number;
}>();
expectTypeOf(rowOf(narrow.derive((r) => ({ id: r.id.gt(1), tag: 'new' })))).toEqualTypeOf<{
  id: boolean;
  note: string | null;
  tag: string;
}>();
expectTypeOf(
  narrow
    .where((r) => r.id.gt(1))
    .orderBy('id', desc('note'), asc('id', { nulls: 'first' }))
    .offset(1)
    .limit(1),
).toEqualTypeOf(narrow);

// An aggregate is nullable where its operand is, or where there may be no rows.
const grouped = everything.groupBy('text', 'maybe').aggregate((r) => ({
  rows: count(),
  present: r.maybe.count(),
  total: r.big.sum(),
  exactTotal: r.price.sum(),
  mean: r.big.mean(),
  latest: r.at.max(),
  spread: r.whole.max().sub(r.maybe.min()),
}));
expectTypeOf(rowOf(grouped)).toEqualTypeOf<{
  text: string;
  maybe: number | null;
  rows: number;
  present: number;
  total: bigint;
  exactTotal: string;
  mean: number;
  latest: Date;
  spread: number | null;
}>();

const overall = orders.aggregate((r) => ({
  rows: count(),
  total: r.amount.sum(),
  large: when(r.amount.gt(9), 1, 0).sum(),
  safe: r.amount.sum().coalesce(0),
  label: lit('all'),
}));
expectTypeOf(rowOf(overall)).toEqualTypeOf<{
  rows: number;
  total: number | null;
  large: number | null;
  safe: number;
  label: string;
}>();

// @ts-expect-error no such column
orders.select('amonut');
// @ts-expect-error no such column
orders.where((r) => r.amonut.gt(1));
// @ts-expect-error no such column
orders.orderBy(desc('amonut'));
// @ts-expect-error no such column
orders.rename({ amonut: 'total' });
// @ts-expect-error no such column
orders.groupBy('amonut');
// @ts-expect-error the column is gone
orders.omit('city').orderBy('city');
// @ts-expect-error a number is not a condition
orders.where((r) => r.amount);
// @ts-expect-error a JavaScript comparison is not a condition
orders.where((r) => r.city === r.note);
// @ts-expect-error nor is it a column
orders.derive((r) => ({ same: r.city === r.note }));
