import { expectTypeOf } from 'expect-type';
import { t } from 'spillway';
import { db, rowOf } from './shop.js';

const left = db.from([], { id: t.int(), a: t.string() });
const right = db.from([], { id: t.int().nullable(), b: t.boolean() });

// A key with one name appears once, and the side that may have no match becomes nullable.
expectTypeOf(rowOf(left.join(right, { on: 'id' }))).toEqualTypeOf<{
  id: number;
  a: string;
  b: boolean;
}>();
expectTypeOf(rowOf(left.join(right, { on: ['id'], kind: 'left' }))).toEqualTypeOf<{
  id: number;
  a: string;
  b: boolean | null;
}>();
expectTypeOf(rowOf(left.join(right, { on: { id: 'id' }, kind: 'right' }))).toEqualTypeOf<{
  id: number | null;
  a: string | null;
  b: boolean;
}>();
expectTypeOf(rowOf(left.join(right, { on: 'id', kind: 'full' }))).toEqualTypeOf<{
  id: number | null;
  a: string | null;
  b: boolean | null;
}>();
expectTypeOf(rowOf(left.join(left, { on: 'id', kind: 'semi' }))).toEqualTypeOf(rowOf(left));
expectTypeOf(rowOf(left.join(left, { on: 'id', kind: 'anti' }))).toEqualTypeOf(rowOf(left));

// Keys with two names both stay.
const renamed = right.rename({ id: 'key' });
expectTypeOf(rowOf(left.join(renamed, { on: { id: 'key' }, using: 'hash' }))).toEqualTypeOf<{
  id: number;
  a: string;
  key: number | null;
  b: boolean;
}>();

expectTypeOf(rowOf(left.join(left, { on: 'id', suffix: '_right' }))).toEqualTypeOf<{
  id: number;
  a: string;
  a_right: string;
}>();

// @ts-expect-error both sides have the column a
left.join(left, { on: 'id' });
// @ts-expect-error the right side has no column a
left.join(right, { on: 'a' });
// @ts-expect-error the right side has no column id
left.join(renamed, { on: { id: 'id' } });
// @ts-expect-error the left side has no column key
left.join(renamed, { on: { key: 'key' } });
// @ts-expect-error no such kind
left.join(right, { on: 'id', kind: 'outer' });

// A condition sees each side's own columns, and shares none.
const ranged = left.join(renamed, { on: (l, r) => l.id.gt(r.key).and(r.b), kind: 'left' });
expectTypeOf(rowOf(ranged)).toEqualTypeOf<{
  id: number;
  a: string;
  key: number | null;
  b: boolean | null;
}>();
expectTypeOf(
  rowOf(left.join(left, { on: (l, r) => l.id.eq(r.id), suffix: '2', using: 'sort-merge' })),
).toEqualTypeOf<{ id: number; a: string; id2: number; a2: string }>();
expectTypeOf(
  rowOf(
    left.join(left, {
      on: (l, r) => l.id.lt(r.id),
      kind: 'anti',
      using: 'block-nested-loop',
      blockPages: 4,
    }),
  ),
).toEqualTypeOf(rowOf(left));

// @ts-expect-error both sides have the column id
left.join(right, { on: (l, r) => l.id.eq(r.id) });
// @ts-expect-error the right side has no column a
left.join(renamed, { on: (l, r) => l.a.eq(r.a) });
// @ts-expect-error a number is not a condition
left.join(renamed, { on: (l, r) => l.id.add(r.key) });
// @ts-expect-error no such algorithm
left.join(right, { on: 'id', using: 'merge' });
