// A result is the same at every budget and thread count, which also set the size of a chunk.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import test from 'ava';
import { asc, count, desc } from 'spillway';
import { assertRows, assertRowsInAnyOrder } from './support/compare.js';
import { assertReleased, assertSpilled, assertWithinBudget, openDb } from './support/database.js';
import { newPath } from './support/files.js';
import * as oracle from './support/oracle.js';
import { customers, orders } from './support/shop.js';

const SETTINGS = [
  { memory: '16MiB', threads: 1 },
  { memory: '16MiB', threads: 2 },
  { memory: '16MiB', threads: 3 },
  { memory: '16MiB', threads: 4 },
  { memory: '16MiB', threads: 64 },
  { memory: '27MB', threads: 2 },
  { memory: '64MiB', threads: 3 },
  { memory: '1GiB', threads: 4 },
];

async function atEverySetting(t, check) {
  for (const setting of SETTINGS) {
    const db = await openDb(t, setting);
    await check(db, JSON.stringify(setting));
    (setting.memory === '16MiB' ? assertSpilled : assertWithinBudget)(t, db);
    assertReleased(t, db);
  }
}

test.serial('a sort on several keys, with ties', async (t) => {
  const expected = oracle.sort(orders.rows, [
    { column: 'city', descending: true },
    { column: 'amount', nullsFirst: true },
  ]);
  await atEverySetting(t, async (db, label) => {
    const query = orders.read(db).orderBy(desc('city'), asc('amount', { nulls: 'first' }));
    assertRows(t, await query.toArray(), expected, label);
  });
});

test.serial('a full join', async (t) => {
  const options = { on: { customer: 'cid' }, kind: 'full' };
  const expected = oracle.join(orders, customers, options);
  await atEverySetting(t, async (db, label) => {
    const query = orders.read(db).join(customers.read(db), options);
    assertRowsInAnyOrder(t, await query.toArray(), expected, label);
  });
});

test.serial('a group with every aggregate', async (t) => {
  const expected = oracle.group(orders.rows, ['note'], (rows) => ({
    n: rows.length,
    known: oracle.aggregate('count', rows, 'customer'),
    sum: oracle.aggregate('sum', rows, 'amount'),
    mean: oracle.aggregate('mean', rows, 'id'),
    min: oracle.aggregate('min', rows, 'amount'),
    max: oracle.aggregate('max', rows, 'city'),
  }));
  await atEverySetting(t, async (db, label) => {
    const query = orders
      .read(db)
      .groupBy('note')
      .aggregate((r) => ({
        n: count(),
        known: r.customer.count(),
        sum: r.amount.sum(),
        mean: r.id.mean(),
        min: r.amount.min(),
        max: r.city.max(),
      }));
    assertRowsInAnyOrder(t, await query.toArray(), expected, label);
  });
});

test.serial('a filter, join, group and sort in one query', async (t) => {
  const large = { ...orders, rows: orders.rows.filter((row) => row.amount > 100) };
  const joined = oracle.join(large, customers, { on: { customer: 'cid' } });
  const groups = oracle.group(joined, ['tier', 'name'], (rows) => ({
    total: oracle.aggregate('sum', rows, 'amount'),
    note: oracle.aggregate('max', rows, 'note'),
  }));
  const expected = oracle.sort(groups, [{ column: 'total', descending: true }, { column: 'name' }]);
  await atEverySetting(t, async (db, label) => {
    const query = orders
      .read(db)
      .where((o) => o.amount.gt(100))
      .join(customers.read(db), { on: { customer: 'cid' } })
      .groupBy('tier', 'name')
      .aggregate((o) => ({ total: o.amount.sum(), note: o.note.max() }))
      .orderBy(desc('total'), 'name');
    assertRows(t, await query.toArray(), expected, label);
  });
});

test.serial('a file that is inferred, sorted and written has the same bytes', async (t) => {
  const path = newPath();
  const digests = new Set();
  await atEverySetting(t, async (db) => {
    await db.csv(orders.path).orderBy('customer').writeCsv(path);
    digests.add(createHash('sha1').update(readFileSync(path)).digest('hex'));
  });
  t.is(digests.size, 1);
  const written = (await openDb(t)).csv(path, { schema: orders.schema });
  assertRows(t, await written.toArray(), oracle.sort(orders.rows, [{ column: 'customer' }]));
});
