// Wherever the planner can save work, the answer is that of the plain path.

import test from 'ava';
import { asc, count, desc, types } from 'spillway';
import { assertRows, assertRowsInAnyOrder } from './support/compare.js';
import { newFileOfRows } from './support/csv.js';
import { times } from './support/data.js';
import { assertSpilled, fromValues, openDb, valuesOf } from './support/database.js';
import * as oracle from './support/oracle.js';
import { customers, orders } from './support/shop.js';

const on = { customer: 'cid' };

test.serial('count() is the number of rows', async (t) => {
  const db = await openDb(t);
  const source = orders.read(db);
  const queries = [
    source,
    source.where((r) => r.amount.gt(0)),
    source.orderBy('note').offset(79_990).limit(100),
    source.groupBy('customer', 'city').aggregate((r) => ({ top: r.amount.max() })),
    source.aggregate(() => ({ n: count() })),
    ...oracle.JOIN_KINDS.map((kind) => source.join(customers.read(db), { on, kind })),
  ];
  for (const [i, query] of queries.entries()) {
    t.is(await query.count(), (await query.toArray()).length, `query ${i}`);
  }
});

test.serial('a projection is those columns of the whole rows', async (t) => {
  const source = orders.read(await openDb(t));
  const sorted = oracle.sort(orders.rows, [{ column: 'amount' }]);
  for (const names of [...Object.keys(orders.schema).map((name) => [name]), ['note', 'id']]) {
    const project = (row) => Object.fromEntries(names.map((name) => [name, row[name]]));
    assertRows(t, await source.select(...names).toArray(), orders.rows.map(project));
    const query = source.orderBy('amount').select(...names);
    assertRows(t, await query.toArray(), sorted.map(project));
  }
});

for (const [order, keys] of [
  [[desc('amount')], [{ column: 'amount', descending: true }]],
  [[asc('customer', { nulls: 'first' })], [{ column: 'customer', nullsFirst: true }]],
  [[desc('id')], [{ column: 'id', descending: true }]],
  [['city'], [{ column: 'city' }]],
  [
    [desc('city'), 'note'],
    [{ column: 'city', descending: true }, { column: 'note' }],
  ],
]) {
  const names = keys.map((key) => key.column).join(' and ');
  test.serial(`a top-k by ${names} is the head of the sort, for any k`, async (t) => {
    const db = await openDb(t, { threads: 3 });
    const sorted = orders.read(db).orderBy(...order);
    const expected = oracle.sort(orders.rows, keys);
    t.deepEqual(await sorted.first(), expected[0]);
    assertRows(t, await sorted.offset(990).limit(20).toArray(), expected.slice(990, 1010));
    for (const k of [0, 1, 100])
      assertRows(t, await sorted.limit(k).toArray(), expected.slice(0, k));
    t.is(db.stats().spilledBytes, 0, 'a small k needs no disk');
    for (const k of [10_000, 75_000]) {
      assertRows(t, await sorted.limit(k).toArray(), expected.slice(0, k), `k = ${k}`);
    }
    assertSpilled(t, db);
  });
}

const FEW_ORDERS = { ...orders, rows: orders.rows.slice(0, 3000) };
const FEW_CUSTOMERS = { ...customers, rows: customers.rows.slice(0, 3000) };

// The last two hold for the nulls that an outer join adds, so they must not run before it.
const FILTERS = [
  [(r) => r.amount.gt(400), (row) => row.amount > 400],
  [(r) => r.tier.eq(2), (row) => row.tier === 2],
  [(r) => r.amount.gt(400).and(r.tier.eq(2)), (row) => row.amount > 400 && row.tier === 2],
  [(r) => r.amount.gt(400).or(r.tier.eq(2)), (row) => row.amount > 400 || row.tier === 2],
  [(r) => r.id.isNull(), (row) => row.id === null],
  [(r) => r.tier.coalesce(9).gt(3), (row) => (row.tier ?? 9) > 3],
];

for (const kind of ['inner', 'left', 'right', 'full']) {
  test.serial(`a filter after a join of kind ${kind} sees the joined rows`, async (t) => {
    const db = await openDb(t);
    const [left, right] = [FEW_ORDERS, FEW_CUSTOMERS].map(({ rows, schema }) =>
      db.csv(newFileOfRows(rows), { schema }),
    );
    const joined = oracle.join(FEW_ORDERS, FEW_CUSTOMERS, { on, kind });
    for (const [condition, holds] of FILTERS) {
      const rows = await left.join(right, { on, kind }).where(condition).toArray();
      assertRowsInAnyOrder(t, rows, joined.filter(holds), String(condition));
    }
  });
}

test('a filter on a shared key sees the value from whichever side has one', async (t) => {
  const db = await openDb(t);
  const [left, right] = [fromValues(db, [1, 2], types.int()), fromValues(db, [2, 3], types.int())];
  const joined = left.join(right, { on: 'v', kind: 'full' });
  t.deepEqual(await valuesOf(joined.where((r) => r.v.ne(2)).orderBy('v')), [1, 3]);
});

test('a filter is not moved past a step that would change its answer', async (t) => {
  const query = fromValues(await openDb(t), [5, 1, 4, 2, 3], types.int());
  const large = (r) => r.v.gt(2);
  t.deepEqual(await valuesOf(query.limit(2).where(large)), [5]);
  t.deepEqual(await valuesOf(query.offset(2).where(large)), [4, 3]);
  t.deepEqual(await valuesOf(query.orderBy('v').limit(3).where(large)), [3]);
  t.deepEqual(await valuesOf(query.orderBy('v').where(large).limit(2)), [3, 4]);
  t.deepEqual(await valuesOf(query.derive((r) => ({ v: r.v.sub(2) })).where(large)), [3]);
  t.deepEqual(await valuesOf(query.aggregate((r) => ({ v: r.v.min() })).where(large)), []);
});

test('an expression never sees a row that an earlier step removed', async (t) => {
  const db = await openDb(t);
  const query = fromValues(db, ['1', 'none', '3'], types.string());
  const above1 = (r) => r.v.cast(types.int()).gt(1);
  const numeric = fromValues(db, ['1', '3'], types.string());
  t.deepEqual(await valuesOf(query.where((r) => r.v.ne('none')).where(above1)), ['3']);
  t.deepEqual(await valuesOf(query.join(numeric, { on: 'v' }).where(above1)), ['3']);
});

for (const kind of oracle.JOIN_KINDS) {
  test.serial(`${kind}: either side may be the smaller, known beforehand or not`, async (t) => {
    const db = await openDb(t);
    const side = (name, length, step) => ({
      schema: { key: types.int().nullable(), [name]: types.int() },
      rows: times(length, (i) => ({ key: i % 50 === 0 ? null : (i >> 1) * step, [name]: i })),
    });
    const sources = [
      ({ rows, schema }) => db.csv(newFileOfRows(rows), { schema }),
      ({ rows, schema }) => db.from(rows, schema),
      ({ rows, schema }) => db.from(() => rows.values(), schema),
    ];
    for (const [left, right] of [
      [side('l', 300, 101), side('r', 20_000, 1)],
      [side('l', 20_000, 1), side('r', 300, 101)],
    ]) {
      const expected = oracle.join(left, right, { on: { key: 'key' }, kind });
      for (const source of sources) {
        const rows = await source(left).join(source(right), { on: 'key', kind }).toArray();
        assertRowsInAnyOrder(t, rows, expected, `${left.rows.length} on the left of ${source}`);
      }
    }
  });
}
