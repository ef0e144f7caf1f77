import test from 'ava';
import { types } from 'spillway';
import { assertRowsInAnyOrder } from './support/compare.js';
import { generate, paddedText, times } from './support/data.js';
import { assertSpilled, openDb } from './support/database.js';
import { SCALARS } from './support/scalars.js';

const ends = (r) => ({ first: r.v.first(), last: r.v.last() });

for (const [kind, { type, ascending }] of Object.entries(SCALARS)) {
  test(`first and last of ${kind} go by input order, and pass over nulls`, async (t) => {
    const pairs = ascending.map((first, key) => ({ key, first, last: ascending.at(key - 1) }));
    const rows = [null, 'first', null, 'last', null].flatMap((end) =>
      pairs.map((pair) => ({ key: pair.key, v: end && pair[end] })),
    );
    const schema = { key: types.int(), v: type.nullable() };
    const query = (await openDb(t)).from([...rows, { key: -1, v: null }], schema);
    assertRowsInAnyOrder(t, await query.groupBy('key').aggregate(ends).toArray(), [
      ...pairs,
      { key: -1, first: null, last: null },
    ]);
    t.deepEqual(await query.limit(0).aggregate(ends).first(), { first: null, last: null });
  });
}

test('first and last keep to input order when the groups spill', async (t) => {
  const GROUPS = 100_000;
  const textAt = (i) => paddedText((i * 7919) % 1_000_003, 60);
  const db = await openDb(t);
  const rows = generate(4 * GROUPS, (i) => ({ key: i % GROUPS, v: textAt(i) }));
  const query = db.from(rows, { key: types.int(), v: types.string() });
  assertRowsInAnyOrder(
    t,
    await query.groupBy('key').aggregate(ends).toArray(),
    times(GROUPS, (key) => ({ key, first: textAt(key), last: textAt(key + 3 * GROUPS) })),
  );
  assertSpilled(t, db);
});

test('after a step that sets no order, first, last and list still agree', async (t) => {
  const db = await openDb(t, { threads: 4 });
  const ends = await db
    .from(
      times(200_000, (id) => ({ id })),
      { id: types.int() },
    )
    .distinct()
    .aggregate((r) => ({ first: r.id.first(), last: r.id.last(), all: r.id.list() }))
    .first();
  t.deepEqual([ends.first, ends.last], [ends.all[0], ends.all.at(-1)]);
});
