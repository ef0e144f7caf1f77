import { expectTypeOf } from 'expect-type';
import { comparator, deserialize, lit, serialize, t, when, type Row, type Value } from 'spillway';
import { db, rowOf } from './shop.js';

interface Settings {
  theme?: string;
  sizes: number[];
}

const Line = t.struct({ sku: t.string(), price: t.decimal(6, 2), note: t.string().nullable() });

const Basket = {
  id: t.tuple(t.string(), t.bigint()),
  tags: t.list(t.string()),
  lines: t.list(Line).nullable(),
  seen: t.map(t.string(), t.timestamp()),
  settings: t.json<Settings>(),
  extra: t.json(),
};

type LineValue = { sku: string; price: string; note: string | null };

expectTypeOf<Value<typeof Line>>().toEqualTypeOf<LineValue>();
expectTypeOf<Row<typeof Basket>>().toEqualTypeOf<{
  id: [string, bigint];
  tags: string[];
  lines: LineValue[] | null;
  seen: Map<string, Date>;
  settings: Settings;
  extra: unknown;
}>();

const baskets = await db.table('baskets', Basket, { key: 'id' });
expectTypeOf(baskets.get(['a', 1n])).toEqualTypeOf<Row<typeof Basket> | undefined>();

const parts = baskets.select((r) => ({
  shop: r.id.at(0),
  number: r.id.at(-1).add(1),
  tag: r.tags.at(r.tags.length().sub(1)).upper(),
  line: r.lines.at(0),
  price: r.lines.at(0).field('price').mul(2),
  count: r.lines.length(),
  hasTag: r.tags.includes(r.id.at(0)),
  year: r.seen.get('a').year(),
  theme: r.settings.field('theme'),
  size: r.settings.field('sizes').at(0),
  cast: r.extra.field('any').get('thing').cast(t.list(t.int())),
}));
expectTypeOf(rowOf(parts)).toEqualTypeOf<{
  shop: string;
  number: bigint;
  tag: string | null;
  line: LineValue | null;
  price: string | null;
  count: number | null;
  hasTag: boolean;
  year: number | null;
  theme: string | null;
  size: number | null;
  cast: number[] | null;
}>();

const choices = baskets.select((r) => ({
  filled: r.lines.coalesce([]),
  chosen: when(r.id.gte(['a', 1n]).and(r.tags.in([['a'], []])), r.tags, ['none']),
  isDark: r.settings.field('theme').eq('dark'),
  list: lit([1, 2]),
  object: lit({ a: true }),
  words: r.id.at(0).split(' '),
}));
expectTypeOf(rowOf(choices)).toEqualTypeOf<{
  filled: LineValue[];
  chosen: string[];
  isDark: boolean | null;
  list: number[];
  object: { a: boolean };
  words: string[];
}>();

const exploded = baskets.explode('lines').select((r) => ({ sku: r.lines.field('sku') }));
expectTypeOf(rowOf(exploded)).toEqualTypeOf<{ sku: string }>();

const gathered = baskets.groupBy('tags').aggregate((r) => ({ ids: r.id.list(), id: r.id.max() }));
expectTypeOf(rowOf(gathered)).toEqualTypeOf<{
  tags: string[];
  ids: [string, bigint][];
  id: [string, bigint];
}>();

const joined = parts.select('shop').join(
  baskets.derive((r) => ({ shop: r.id.at(0) })),
  { on: 'shop', kind: 'left' },
);
expectTypeOf(rowOf(joined).seen).toEqualTypeOf<Map<string, Date> | null>();

await baskets.updateWhere(
  (r) => r.tags.eq([]),
  () => ({ tags: ['new'], settings: { sizes: [1] } }),
);

// With no schema, everything compiles.
db.csv('any.csv').where((r) => r.a!.field('b').at(0).get('c').includes(1));

const pairs = await db.largeList('pairs', { owner: t.string(), element: Basket.id });
expectTypeOf(await pairs.of('a').range(['a', 1n], undefined)).toEqualTypeOf<[string, bigint][]>();

expectTypeOf(deserialize(Basket.id, serialize(Basket.id, ['a', 1n]))).toEqualTypeOf<
  [string, bigint]
>();
expectTypeOf(comparator(t.int().nullable())).toEqualTypeOf<
  (a: number | null, b: number | null) => number
>();

// @ts-expect-error the value is held to its type
serialize(Basket.tags, [1]);
// @ts-expect-error only a list explodes
baskets.explode('id');
// @ts-expect-error a tuple has at least one part
t.tuple();

baskets.select((r) => ({
  // @ts-expect-error there is no such field
  a: r.lines.at(0).field('cost'),
  // @ts-expect-error nor such a member
  b: r.settings.field('colour'),
  // @ts-expect-error the tuple has two elements
  c: r.id.at(2),
  // @ts-expect-error the keys are strings
  d: r.seen.get(1),
  // @ts-expect-error and so are the elements
  e: r.tags.includes(1),
  // @ts-expect-error a literal is held to the type too
  f: r.id.eq(['a', 'b']),
  // @ts-expect-error a list is not compared with a tuple
  g: r.tags.eq(r.id),
  // @ts-expect-error a tuple has no length to ask for
  h: r.id.length(),
  // @ts-expect-error a string has no elements
  i: r.id.at(0).at(0),
}));
