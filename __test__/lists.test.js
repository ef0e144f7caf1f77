import test from 'ava';
import { count, types } from 'spillway';
import { assertStreams } from './support/compare.js';
import { csvOf } from './support/csv.js';
import { generate, times } from './support/data.js';
import { Item, assertIdle, assertWrongUse, item, newDbPath, openFile } from './support/store.js';

const Trade = { at: types.timestamp(), ticker: types.string(), qty: types.int32() };
const TRADES = { owner: types.string(), element: Trade, key: 'at' };
const NUMBERS = { owner: types.int(), element: types.int() };

const day = (n) => new Date(Date.UTC(2031, 2, n));
const trade = (n, qty = n) => ({ at: day(n), ticker: 'IBM', qty });

async function openTrades(t) {
  const db = await openFile(t);
  const trades = await db.largeList('trades', TRADES);
  const account = trades.of('a');
  await account.addMany([3, 1, 5, 2, 4].map((n) => trade(n)));
  await Promise.all(['', 'a\0', 'ab'].map((owner) => trades.of(owner).add(trade(3, 0))));
  return { db, trades, account };
}

const quantities = async (elements) => (await elements).map(({ qty }) => qty);

test("a list holds its owner's elements in key order, and no neighbour's", async (t) => {
  const { trades, account } = await openTrades(t);
  t.deepEqual(
    await account.scan(),
    times(5, (i) => trade(i + 1)),
  );
  t.deepEqual([account.size(), trades.of('').size(), trades.of('nobody').size()], [5, 1, 0]);
  t.deepEqual([account.find(day(3)), account.find(day(6))], [trade(3), undefined]);
  t.deepEqual([account.exists(day(3)), account.exists(day(6))], [true, false]);
  t.deepEqual(await trades.of('nobody').scan(), []);
});

test('a range includes both ends, and is filtered before it is limited', async (t) => {
  const { account } = await openTrades(t);
  const where = (r) => r.qty.mod(2).eq(1);
  t.deepEqual(await quantities(account.range(day(2), day(4))), [2, 3, 4]);
  t.deepEqual(await quantities(account.range(day(4), day(2))), []);
  t.deepEqual(await quantities(account.range(day(2), day(4), { reverse: true, limit: 2 })), [4, 3]);
  t.deepEqual(await quantities(account.scan({ where, limit: 2 })), [1, 3]);
  t.deepEqual(await quantities(account.findFrom(day(2), 2)), [2, 3]);
  t.deepEqual(await quantities(account.findFrom(day(2), 2, { where })), [3, 5]);
  t.deepEqual(await quantities(account.findFrom(day(4), 9, { reverse: true })), [4, 3, 2, 1]);
});

test('an end of a range may be open, or the first part of a key', async (t) => {
  const db = await openFile(t);
  const lists = await db.largeList('trades', { ...TRADES, key: ['at', 'qty'] });
  for (const owner of ['a', 'b', 'c'])
    await lists.of(owner).addMany(times(6, (qty) => trade(qty >> 1, qty)));
  const list = lists.of('b');
  // A condition sends the same range through a query.
  for (const options of [{}, { where: (r) => r.qty.gte(0) }]) {
    t.deepEqual(await quantities(list.range([day(1)], [day(1)], options)), [2, 3]);
    t.deepEqual(await quantities(list.range([day(0), 1], [day(1)], options)), [1, 2, 3]);
    t.deepEqual(await quantities(list.range(undefined, [day(1), 2], options)), [0, 1, 2]);
    t.deepEqual(await quantities(list.range([day(2)], undefined, options)), [4, 5]);
  }
});

test('adding a key twice fails, and upsert replaces', async (t) => {
  const { account } = await openTrades(t);
  await t.throwsAsync(account.add(trade(3, 30)), { code: 'DUPLICATE_KEY', message: /trades/ });
  await t.throwsAsync(account.addMany([trade(6), trade(3)]), { code: 'DUPLICATE_KEY' });
  await account.upsert(trade(4, 40));
  t.deepEqual(await quantities(account.scan()), [1, 2, 3, 40, 5]);
});

test('removing touches one owner only', async (t) => {
  const { trades, account } = await openTrades(t);
  t.deepEqual([await account.remove(day(1)), await account.remove(day(1))], [true, false]);
  t.is(await account.removeRange(day(3), day(4)), 2);
  t.deepEqual(await quantities(account.scan()), [2, 5]);
  await account.destroy();
  t.is(account.size(), 0);
  t.deepEqual(
    await trades.query().toArray(),
    ['', 'a\0', 'ab'].map((owner) => ({ owner, ...trade(3, 0) })),
  );
});

test('lists load from a file and are queried across owners', async (t) => {
  const db = await openFile(t);
  const lists = await db.largeList('scores', { owner: types.string(), element: types.int() });
  t.is(await lists.addMany(csvOf(db, 'value,owner\n5,007\n2,007\n9,8\n')), 3);
  t.is(await lists.of('8').addMany(csvOf(db, 'value\n1\n')), 1);
  t.deepEqual(await lists.of('007').scan(), [2, 5]);
  t.deepEqual(
    await lists
      .of('8')
      .query()
      .where((r) => r.value.gt(1))
      .toArray(),
    [{ value: 9 }],
  );
  const totals = lists
    .query()
    .groupBy('owner')
    .aggregate((r) => ({ sum: r.value.sum() }));
  t.deepEqual(await totals.orderBy('owner').toArray(), [
    { owner: '007', sum: 7 },
    { owner: '8', sum: 10 },
  ]);
});

test('a serial key keeps the order of arrival', async (t) => {
  const db = await openFile(t);
  const element = { n: types.serial(), text: types.string() };
  const inbox = (await db.largeList('inbox', { owner: types.int(), element, key: 'n' })).of(1);
  await Promise.all(['z', 'a'].map((text) => inbox.add({ text })));
  await inbox.addMany([{ text: 'm' }, { text: 'a' }].values());
  t.deepEqual(
    (await inbox.scan()).map(({ text }) => text),
    ['z', 'a', 'm', 'a'],
  );
});

test('a list is checked against the stored one, and is dropped apart from a table', async (t) => {
  const { db, account } = await openTrades(t);
  for (const [message, change] of [
    [/owner/, { owner: types.int() }],
    [/qty/, { element: { ...Trade, qty: types.float() } }],
    [/key/, { key: 'ticker' }],
  ]) {
    await t.throwsAsync(db.largeList('trades', { ...TRADES, ...change }), {
      code: 'SCHEMA_MISMATCH',
      message,
    });
  }
  const table = await db.table('trades', Item);
  await table.insert(item(1));
  t.deepEqual([await db.tables(), account.size()], [['trades'], 5]);
  await db.dropLargeList('trades');
  t.throws(() => account.size(), { code: 'SCHEMA_MISMATCH' });
  t.is(await (await db.largeList('trades', NUMBERS)).query().count(), 0);
  t.is(await table.count(), 1);
});

test('wrong use of a list is named, and changes nothing', async (t) => {
  const { db, trades, account } = await openTrades(t);
  for (const [message, mistake] of [
    [/owner/, () => trades.of(7).size()],
    [/at|key/, () => account.find(7)],
    [/revrese/, () => account.scan({ revrese: true })],
    [/limit/, () => account.scan({ limit: -1 })],
    [/key/, () => db.largeList('other', { owner: types.int(), element: Trade })],
    [
      /owner/,
      () => db.largeList('other', { ...TRADES, element: { ...Trade, owner: types.int() } }),
    ],
  ]) {
    await assertWrongUse(t, mistake, message);
  }
  await t.throwsAsync(account.add({ ...trade(9), qty: 0.5 }), {
    code: 'BAD_INPUT',
    message: /qty/,
  });
  await t.throwsAsync(account.add({ ...trade(9), owner: 'b' }), { message: /owner/ });
  t.is(await trades.query().count(), 8);
});

test.serial('one list may be far larger than the budget', async (t) => {
  const length = 3e6;
  const path = newDbPath();
  const first = await openFile(t, path);
  const written = (await first.largeList('numbers', NUMBERS)).of(1);
  t.is(await written.addMany(generate(length, (i) => (i * 7919) % length)), length);
  assertIdle(t, first);
  await first.close();

  const db = await openFile(t, path);
  const list = (await db.largeList('numbers', NUMBERS)).of(1);
  t.is(list.size(), length);
  t.deepEqual(await list.findFrom(2e6, 2, { reverse: true }), [2e6, 2e6 - 1]);
  t.is(await list.removeRange(500_000, length), length - 500_000);
  await assertStreams(t, list.query(), 500_000, (value) => ({ value }));
  await db.verify();
  assertIdle(t, db);
});

test.serial('a million owners may have three elements each', async (t) => {
  const db = await openFile(t);
  const lists = await db.largeList('numbers', NUMBERS);
  await lists.addMany(generate(3e6, (value) => ({ owner: value % 1e6, value })));
  for (const owner of [0, 1365, 1366, 999_999]) {
    t.deepEqual(await lists.of(owner).scan(), [owner, owner + 1e6, owner + 2e6]);
    t.is(lists.of(owner).size(), 3);
  }
  const sizes = lists
    .query()
    .groupBy('owner')
    .aggregate(() => ({ n: count() }));
  t.is(await sizes.where((r) => r.n.eq(3)).count(), 1e6);
  assertIdle(t, db);
});
