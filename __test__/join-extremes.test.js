// Joins at the edges: long chains, keys that only one side's type has, and huge runs of one key.

import test from 'ava';
import { types } from 'spillway';
import { assertRowsInAnyOrder } from './support/compare.js';
import { times } from './support/data.js';
import { assertWithinBudget, openDb } from './support/database.js';
import { analyzed } from './support/plan-nodes.js';

const Keyed = { key: types.int(), n: types.int() };
const keyed = (db, length, keys) =>
  db.from(
    times(length, (n) => ({ key: n % keys, n })),
    Keyed,
  );

for (const using of ['hash', 'sort-merge']) {
  test.serial(`a chain of 30 joins fits the budget: ${using}`, async (t) => {
    const db = await openDb(t, { threads: 4 });
    const rows = keyed(db, 30_000, 30_000);
    const joined = times(30, (i) => `${i}`).reduce(
      (left, suffix) => left.join(rows, { on: 'key', kind: 'left', using, suffix }),
      rows,
    );
    const sums = joined.aggregate((r) =>
      Object.fromEntries(times(30, (i) => [i, r[`n${i}`].sum()])),
    );
    t.deepEqual(
      Object.values(await sums.first()),
      times(30, () => (30_000 * 29_999) / 2),
    );
    assertWithinBudget(t, db);
  });

  // There are 10¹⁰ pairs, so this ends only if a row's first match settles it.
  for (const [leftRows, rightRows] of [
    [200_000, 200_001],
    [200_001, 200_000],
  ]) {
    test.serial(`semi and anti stop at a match: ${using}, ${leftRows} left rows`, async (t) => {
      const db = await openDb(t);
      const on = (l, r) => l.key.eq(r.key).and(l.n.ne(r.n));
      const counted = (kind) =>
        keyed(db, leftRows, 4)
          .join(keyed(db, rightRows, 4), { on, kind, using })
          .count();
      t.deepEqual([await counted('semi'), await counted('anti')], [leftRows, 0]);
    });
  }
}

test('an index of float32 is searched for floats that it cannot hold', async (t) => {
  const db = await openDb(t);
  const table = await db.table('right', { key: types.float32() }, { key: 'key' });
  await table.insertMany([0, 0.1, 0.5, Infinity].map((key) => ({ key })));
  const left = db.from(
    [1e300, 0.1, 0.5, -0, Infinity].map((x) => ({ x })),
    { x: types.float() },
  );
  const matched = left.join(table, { on: { x: 'key' }, kind: 'semi', using: 'index' });
  assertRowsInAnyOrder(t, await matched.toArray(), [{ x: 0.5 }, { x: 0 }, { x: Infinity }]);
});

test('an index is used for rare keys, and not for those that most rows have', async (t) => {
  const db = await openDb(t);
  const Right = { ...Keyed, other: types.int() };
  const right = await db.table('right', Right, { key: 'n', indexes: { byKey: { on: ['key'] } } });
  await right.insertMany(times(20_000, (n) => ({ key: n < 19_000 ? 0 : n, n, other: 1 })));
  const joined = (key) =>
    analyzed(db.from([{ key }], { key: types.int() }).join(right, { on: 'key' }), 'join');
  t.like(await joined(19_500), { algorithm: 'index', rows: 1 });
  t.like(await joined(0), { algorithm: 'hash', rows: 19_000 });
});
