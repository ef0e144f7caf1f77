// What filter, map, flatMap and transform give.

import { setImmediate } from 'node:timers/promises';
import test from 'ava';
import { count, desc, types } from 'spillway';
import { assertStreams } from './support/compare.js';
import { MiB, WIDE_ROWS, Wide, fromWideRows, generate, times, wideRow } from './support/data.js';
import {
  assertRecovered,
  assertReleased,
  assertSpilled,
  fromValues,
  openDb,
  valuesOf,
} from './support/database.js';
import { newFile } from './support/files.js';
import { SCALARS } from './support/scalars.js';
import { Item, assertIdle, assertWrongUse, idsOf, item, openItems } from './support/store.js';

const V = { v: types.int() };

const numbers = (db, length) => db.from(() => generate(length, (v) => ({ v })), V);

async function* passOn(rows) {
  yield* rows;
}

/** Each step in a form that changes nothing. */
const IDENTITIES = {
  filter: (query) => query.filter(() => true),
  map: (query, schema) => query.map((row) => row, schema),
  flatMap: (query, schema) => query.flatMap((row) => [row], schema),
  transform: (query, schema) => query.transform(passOn, schema),
};

for (const [name, identity] of Object.entries(IDENTITIES)) {
  test(`${name} keeps every type of value, and takes no rows`, async (t) => {
    const db = await openDb(t);
    for (const { type, ascending } of Object.values(SCALARS)) {
      const [values, v] = [[...ascending, null], type.nullable()];
      t.deepEqual(await valuesOf(identity(fromValues(db, values, v), { v })), values);
    }
    t.deepEqual(await identity(numbers(db, 0), V).toArray(), []);
  });

  test.serial(`${name} keeps the order of more rows than fit, between two sorts`, async (t) => {
    const db = await openDb(t);
    const sorted = identity(fromWideRows(db).orderBy('id'), Wide);
    await assertStreams(t, sorted, WIDE_ROWS, wideRow);
    await assertStreams(t, sorted.orderBy(desc('id')), WIDE_ROWS, (i) =>
      wideRow(WIDE_ROWS - 1 - i),
    );
    assertSpilled(t, db);
    assertReleased(t, db);
  });

  test.serial(`${name} takes rows larger than a frame`, async (t) => {
    const rows = times(6, (id) => ({ id, text: 'é'.repeat(id % 2 ? MiB / 2 : 3) }));
    const query = identity((await openDb(t)).from(rows, Wide), Wide);
    await assertStreams(t, query, rows.length, (i) => rows[i]);
  });

  test(`${name} runs once for each use of it in a query`, async (t) => {
    const db = await openDb(t);
    const query = identity(numbers(db, 3000), V);
    t.is(await query.join(query, { on: 'v' }).count(), 3000);
    t.is(await query.concat(query).count(), 6000);
    t.deepEqual(await valuesOf(db.merge([query, query], 'v').limit(4)), [0, 0, 1, 1]);
    assertReleased(t, db);
  });

  test(`${name} gives a failure of its input as it is`, async (t) => {
    const db = await openDb(t);
    const bad = db.csv(newFile('v\n1\nx\n'), { schema: V });
    await t.throwsAsync(identity(bad, V).toArray(), { code: 'BAD_INPUT', message: /line 3/ });
    await assertRecovered(t, db);
  });

  test(`${name} reads a transaction's writes, and feeds its bulk write`, async (t) => {
    const { db, items } = await openItems(t, [1]);
    const copies = await db.table('copies', Item, { key: 'id' });
    await db.transaction(async () => {
      void items.insertMany(generate(5000, (i) => item(i + 2)));
      t.is(await identity(items, Item).count(), 5001);
      t.is(await copies.insertMany(identity(items, Item)), 5001);
    });
    t.is(await copies.upsertMany(identity(copies, Item)), 5001);
    t.deepEqual(await copies.toArray(), await items.toArray());
    assertIdle(t, db);
  });
}

test('filter goes by truthiness, is given only the row, and cannot change it', async (t) => {
  const query = numbers(await openDb(t), 5000).filter((row, ...rest) => {
    const { v } = row;
    row.v = -1;
    return rest.length === 0 && v % 1000 === 0 && v;
  });
  t.deepEqual(await valuesOf(query), [1000, 2000, 3000, 4000]);
});

test('a callback sees every column, whatever the later steps need', async (t) => {
  const query = (await openDb(t)).csv(newFile('a,b\n1,x\n2,y\n'));
  t.deepEqual(
    await query
      .filter((row) => row.b === 'y')
      .select('a')
      .toArray(),
    [{ a: 2 }],
  );
  t.is(await query.filter((row) => row.a === 1).count(), 1);
  t.deepEqual(await valuesOf(query.map((row) => ({ v: row.a + row.b.length }), V)), [2, 3]);
});

test('later filters and limits do not move ahead of a step', async (t) => {
  const query = numbers(await openDb(t), 10);
  const flipped = query.map(({ v }) => ({ v: 9 - v }), V);
  t.deepEqual(await valuesOf(flipped.where((r) => r.v.lt(2))), [1, 0]);
  t.deepEqual(await valuesOf(query.filter(({ v }) => v > 5).limit(2)), [6, 7]);
});

test('after may follow a filter', async (t) => {
  const odd = numbers(await openDb(t), 9)
    .orderBy(desc('v'))
    .filter(({ v }) => v % 2);
  t.deepEqual(await valuesOf(odd.after({ v: 5 })), [3, 1]);
});

test('map may reuse one object, and leave out nullable columns', async (t) => {
  const shared = { other: 'ignored' };
  const schema = { v: types.int(), note: types.string().nullable() };
  const query = numbers(await openDb(t), 2).map((row) => Object.assign(shared, row), schema);
  t.deepEqual(
    await query.toArray(),
    times(2, (v) => ({ v, note: null })),
  );
});

test('flatMap takes arrays and generators of any length', async (t) => {
  const query = numbers(await openDb(t), 4);
  const repeated = query.flatMap((row) => times(row.v, () => row), V);
  t.deepEqual(await valuesOf(repeated), [1, 2, 2, 3, 3, 3]);
  const many = query.flatMap(({ v }) => generate(v * 100_000, () => ({ v })), V);
  t.deepEqual(await many.aggregate((r) => ({ n: count(), sum: r.v.sum() })).first(), {
    n: 600_000,
    sum: 1_400_000,
  });
});

test('transform keeps state, may await, and starts afresh on each run', async (t) => {
  const running = numbers(await openDb(t), 4).transform(async function* (rows) {
    let total = 0;
    yield { v: -1 };
    for await (const { v } of rows) yield { v: (total += await setImmediate(v)) };
    yield { v: -total };
  }, V);
  const expected = [-1, 0, 1, 3, 6, -6];
  t.deepEqual(await Promise.all([valuesOf(running), valuesOf(running)]), [expected, expected]);
});

test('a transform that ends early stops its input', async (t) => {
  const db = await openDb(t);
  const endless = numbers(db, Infinity);
  const takeWhile = endless.transform(async function* (rows) {
    for await (const row of rows) {
      if (row.v === 3) return;
      yield row;
    }
  }, V);
  t.deepEqual(await valuesOf(takeWhile.concat(takeWhile)), [0, 1, 2, 0, 1, 2]);
  const deaf = endless.transform(async function* () {
    yield { v: 7 };
  }, V);
  t.deepEqual(await valuesOf(deaf), [7]);
  assertReleased(t, db);
});

test('steps follow one another', async (t) => {
  const steps = times(5, () => Object.values(IDENTITIES)).flat();
  const query = steps.reduce((input, step) => step(input, V), numbers(await openDb(t), 50_000));
  await assertStreams(t, query, 50_000, (v) => ({ v }));
});

test('callbacks belong to the transaction of their query', async (t) => {
  const { db, items } = await openItems(t, [1, 2]);
  const failure = new Error('undo');
  const undone = db.transaction(async () => {
    await items.insert(item(3));
    t.deepEqual(await idsOf(items.filter(({ id }) => items.get(id + 1))), [1, 2]);
    const moved = items.transform(async function* (rows) {
      for await (const { id } of rows) if (await items.delete(id)) yield item(id + 10);
    }, Item);
    await items.insertMany(moved);
    t.deepEqual(await idsOf(items), [11, 12, 13]);
    throw failure;
  });
  await t.throwsAsync(undone, { is: failure });
  t.deepEqual(await idsOf(items), [1, 2]);
});

test('a promise from a synchronous step is a TypeError, even if it rejects', async (t) => {
  const db = await openDb(t);
  // oxlint-disable-next-line no-thenable
  const thenable = () => ({ v: 1, then() {} });
  for (const step of ['filter', 'map', 'flatMap']) {
    for (const callback of [async (row) => row, () => Promise.reject(new Error()), thenable]) {
      await t.throwsAsync(numbers(db, 3)[step](callback, V).toArray(), {
        instanceOf: TypeError,
        message: new RegExp(`^${step}.*promise.*transform`),
      });
    }
  }
  await assertRecovered(t, db);
});

test('a row that does not fit the schema is BAD_INPUT, with its place', async (t) => {
  const query = numbers(await openDb(t), 5000);
  const halved = query.map(({ v }) => ({ v: v === 3000 ? 0.5 : v }), V);
  t.like(await t.throwsAsync(halved.count()), { code: 'BAD_INPUT', row: 3001, column: 'v' });
  t.like(await t.throwsAsync(query.map(() => {}, V).count()), { code: 'BAD_INPUT', row: 1 });
});

test('wrong use names the step', async (t) => {
  const query = numbers(await openDb(t), 3);
  await assertWrongUse(t, () => query.filter('v'), /filter must be a function/);
  await assertWrongUse(t, () => query.map((row) => row), /schema of map/);
  await assertWrongUse(t, () => query.flatMap((row) => [row], { v: 'int' }), /schema of flatMap/);
  await assertWrongUse(t, () => query.flatMap((row) => row, V).count(), /flatMap.*iterable/);
  await assertWrongUse(t, () => query.flatMap(passOn, V).count(), /flatMap.*synchronous/);
  await assertWrongUse(t, () => query.transform(async () => {}, V).count(), /transform.*iterable/);
  await assertWrongUse(t, () => query.map((row) => row, V).select('w'), /"w"/);
});
