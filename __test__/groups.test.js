import test from 'ava';
import { asc, desc, types } from 'spillway';
import { WIDE_ROWS, fromWideRows, times } from './support/data.js';
import {
  assertRecovered,
  assertReleased,
  assertSpilled,
  fromValues,
  openDb,
} from './support/database.js';
import { newFile } from './support/files.js';
import { SCALARS } from './support/scalars.js';
import { assertWrongUse, item, openItems } from './support/store.js';

async function collect(iterable, read = (value) => value) {
  const values = [];
  for await (const value of iterable) values.push(await read(value));
  return values;
}

/** Each group as its key and the `id` of each of its rows. */
const idsByKey = (groups) =>
  collect(groups, async ({ key, rows }) => [key, await collect(rows, ({ id }) => id)]);

const sizes = (groups) => collect(groups, async ({ rows }) => (await collect(rows)).length);

async function sales(t) {
  const csv =
    'id,city,year,amount\n1,Oslo,2031,5\n2,,2030,1\n3,Bern,2031,\n4,Oslo,2030,9\n5,Bern,2031,2\n6,Oslo,2031,5\n';
  return (await openDb(t)).csv(newFile(csv));
}

/** Three groups that take half of the budget each. */
const thirds = (db) =>
  fromWideRows(db)
    .derive((r) => ({ third: r.id.mod(3) }))
    .groupBy('third');

test('groups come in key order, and their rows in the given order and then input order', async (t) => {
  const query = await sales(t);
  const byCity = (...ids) => ['Bern', 'Oslo', null].map((city, at) => [{ city }, ids[at]]);
  const groups = (...order) => idsByKey(query.groupBy('city').groups(...order));
  t.deepEqual(await groups(), byCity([3, 5], [1, 4, 6], [2]));
  t.deepEqual(await groups(desc('amount')), byCity([5, 3], [4, 1, 6], [2]));
  t.deepEqual(
    await groups(asc('amount', { nulls: 'first' }), desc('id'), {}),
    byCity([3, 5], [6, 1, 4], [2]),
  );
  t.deepEqual(await groups(desc('city'), 'year'), byCity([3, 5], [4, 1, 6], [2]));
  t.deepEqual(await idsByKey(query.groupBy('year', 'city').groups()), [
    [{ year: 2030, city: 'Oslo' }, [4]],
    [{ year: 2030, city: null }, [2]],
    [{ year: 2031, city: 'Bern' }, [3, 5]],
    [{ year: 2031, city: 'Oslo' }, [1, 6]],
  ]);
  t.deepEqual(await idsByKey(query.limit(0).groupBy('city').groups()), []);
});

test('keys of every type are equal when the engine says so', async (t) => {
  const db = await openDb(t);
  const sizesOf = (values, type) => sizes(fromValues(db, values, type).groupBy('v').groups());
  for (const { type, ascending } of Object.values(SCALARS)) {
    const values = [...ascending, null];
    t.deepEqual(
      await sizesOf([...values, ...values], type.nullable()),
      values.map(() => 2),
      String(type),
    );
  }
  t.deepEqual(await sizesOf([NaN, 0, -0, NaN, 0], types.float()), [3, 2]);
});

test('changing a key or a row does not split its group', async (t) => {
  const query = fromValues(
    await openDb(t),
    times(5000, () => new Date(0)),
    types.timestamp(),
  );
  const lengths = await collect(query.groupBy('v').groups(), async ({ key, rows }) => {
    key.v.setTime(1);
    return (await collect(rows, (row) => row.v.setTime(2))).length;
  });
  t.deepEqual(lengths, [5000]);
});

test.serial('groups of any size stream within the budget', async (t) => {
  const db = await openDb(t);
  const length = WIDE_ROWS / 3;
  t.deepEqual(
    await idsByKey(thirds(db).groups(desc('id'))),
    times(3, (third) => [{ third }, times(length, (i) => 3 * (length - 1 - i) + third)]),
  );
  t.deepEqual(
    await sizes(fromWideRows(db).groupBy('id').groups()),
    times(WIDE_ROWS, () => 1),
  );
  assertSpilled(t, db);
  assertReleased(t, db);
});

test.serial('moving on passes over unread rows, which can then not be read', async (t) => {
  const db = await openDb(t);
  const [seen, left] = [[], []];
  for await (const { key, rows } of thirds(db).groups('id')) {
    left.push(rows);
    for (const _ of times(key.third, () => {})) {
      for await (const { id } of rows) {
        seen.push(id);
        break;
      }
    }
  }
  t.deepEqual(seen, [1, 2, 5]);
  for (const rows of left) await assertWrongUse(t, () => rows.next(), /moves on/);
  assertReleased(t, db);
});

test('calls that are not awaited are answered in order', async (t) => {
  const groups = (await sales(t)).groupBy('city').groups();
  const { rows } = (await groups.next()).value;
  const steps = await Promise.all([
    ...times(4, () => rows.next()),
    ...times(3, () => groups.next()),
  ]);
  t.deepEqual(
    steps.map(({ done, value }) => (done ? 'done' : (value.id ?? value.key.city))),
    [3, 5, 'done', 'done', 'Oslo', null, 'done'],
  );
});

test.serial('a break, an abort and close() each free everything', async (t) => {
  const db = await openDb(t);
  for await (const { rows } of thirds(db).groups()) if (await rows.next()) break;
  assertReleased(t, db);

  const [controller, reason] = [new AbortController(), new Error('enough')];
  const groups = thirds(db).groups('id', { signal: controller.signal });
  const { rows } = (await groups.next()).value;
  controller.abort(reason);
  await t.throwsAsync(rows.next(), { is: reason });
  await t.throwsAsync(groups.next(), { is: reason });
  await assertRecovered(t, db);

  await t.throwsAsync(
    collect(thirds(db).groups(), () => db.close()),
    { code: 'CLOSED' },
  );
  assertReleased(t, db);
});

test('groups see the writes of their transaction', async (t) => {
  const { db, items } = await openItems(t, [1, 2]);
  await db.transaction(async () => {
    void items.insert(item(11));
    t.deepEqual(await sizes(items.groupBy('size').groups()), [2, 1]);
  });
});

test('wrong use throws at the call', async (t) => {
  const { items } = await openItems(t);
  const grouping = items.groupBy('size');
  await assertWrongUse(t, () => grouping.groups('weight'), /"weight"/);
  await assertWrongUse(t, () => grouping.groups(1), /key of groups/);
  await assertWrongUse(t, () => grouping.groups(['id']), /groups/);
  await assertWrongUse(t, () => grouping.groups({ order: 'id' }), /no option "order"/);
});
