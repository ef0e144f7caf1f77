import { setImmediate, setTimeout } from 'node:timers/promises';
import test from 'ava';
import { types } from 'spillway';
import { assertRows } from './support/compare.js';
import { Random, Wide, WIDE_ROWS, generate, times, wideRows } from './support/data.js';
import { Item, assertIdle, gate, idleTransaction, idsOf, item, itemsIn } from './support/store.js';
import { openFile, openItems } from './support/store.js';

const failure = new Error('changed my mind');
const fail = () => {
  throw failure;
};

test("a transaction resolves to its function's result, with its writes on disk", async (t) => {
  const { db, path, items } = await openItems(t, [1, 2]);
  const result = await db.transaction(async () => {
    await items.update(1, { size: 0 });
    await items.delete(2);
    return items.insert(item(3));
  });
  t.is(result, 3);
  t.is(await db.transaction(() => 'nothing to write'), 'nothing to write');
  await db.close();
  t.deepEqual(await (await itemsIn(await openFile(t, path))).toArray(), [
    { ...item(1), size: 0 },
    item(3),
  ]);
});

test('every kind of read sees its writes, and none outside it does', async (t) => {
  const { db, items } = await openItems(t, [1]);
  const list = (await db.largeList('tags', { owner: types.int(), element: types.int() })).of(1);
  const read = async () => ({
    got: items.get(11)?.id,
    rows: (await items.stats()).rows,
    scanned: await idsOf(items),
    indexed: await idsOf(items.where((r) => r.size.eq(1))),
    joined: await items.join(items, { on: 'size', suffix: '2' }).count(),
    list: [list.size(), list.exists(5), await list.scan()],
  });
  const before = await read();
  const after = {
    got: 11,
    rows: 2,
    scanned: [1, 11],
    indexed: [1, 11],
    joined: 4,
    list: [1, true, [5]],
  };
  const { finish } = await idleTransaction(db, async () => {
    await Promise.all([items.insert(item(11)), list.add(5)]);
    t.deepEqual(await read(), after);
  });
  t.deepEqual(await read(), before);
  await finish();
  t.deepEqual(await read(), after);
});

test("a throw undoes its writes, and not another request's", async (t) => {
  const { db, items } = await openItems(t);
  const { finish } = await idleTransaction(db, () => items.insert(item(1)));
  const other = items.insert(item(3));
  await setImmediate();
  await t.throwsAsync(
    finish(() => items.insert(item(2)).then(fail)),
    { is: failure },
  );
  t.is(await other, 3);
  t.deepEqual(await idsOf(items), [3]);
  await db.verify();
  assertIdle(t, db);
});

test('a function that throws before its first await is undone too', async (t) => {
  const { db, items } = await openItems(t);
  let write;
  const transaction = db.transaction(() => {
    write = items.insert(item(1)).catch(() => {});
    fail();
  });
  await t.throwsAsync(transaction, { is: failure });
  await write;
  t.is(await items.count(), 0);
});

for (const [name, code, write] of [
  ['a duplicate', 'DUPLICATE_KEY', (items) => items.insert(item(1))],
  ['a bad value', 'BAD_INPUT', (items) => items.insert({ ...item(5), size: 0.5 })],
  ['a bulk duplicate', 'DUPLICATE_KEY', (items) => items.insertMany([item(5), item(1)].values())],
  ['a bad value in bulk', 'BAD_INPUT', (items) => items.insertMany([{ id: 5 }].values())],
]) {
  for (const awaited of [true, false]) {
    test(`${name} undoes all of it, though caught and ${awaited ? '' : 'not '}awaited`, async (t) => {
      const { db, items } = await openItems(t, [1]);
      const transaction = db.transaction(async () => {
        await items.insert(item(2));
        const caught = write(items).catch(() => {});
        if (awaited) await caught;
        await items.insert(item(3)).catch(() => {});
      });
      await t.throwsAsync(transaction, { code });
      t.deepEqual(await idsOf(items), [1]);
      assertIdle(t, db);
    });
  }
}

test('a failed read undoes nothing', async (t) => {
  const { db, items } = await openItems(t);
  await db.transaction(async () => {
    await items.insert(item(1));
    await t.throwsAsync(items.select((r) => ({ n: r.name.cast(types.int()) })).toArray());
  });
  t.deepEqual(await idsOf(items), [1]);
});

test('calls that are not awaited join it, in order, and the commit waits for them', async (t) => {
  const { db, items } = await openItems(t);
  async function* slowly() {
    await setTimeout(20);
    yield item(2);
  }
  let seen;
  await db.transaction(() => {
    items.insert(item(1));
    items.insertMany(slowly());
    items.update(2, { size: 1 });
    items.updateWhere((r) => r.size.eq(1), { name: 'both' });
    seen = idsOf(items.where((r) => r.name.eq('both')));
  });
  t.deepEqual([items.get(1)?.name, items.get(2)?.name], ['both', 'both']);
  t.deepEqual(await seen, [1, 2]);
});

test('a nested transaction joins the outer one', async (t) => {
  const { db, items } = await openItems(t);
  const outer = db.transaction(async () => {
    await items.insert(item(1));
    t.is(await db.transaction(() => items.insert(item(items.get(1).id + 1))), 2);
    t.deepEqual(await idsOf(items), [1, 2]);
    fail();
  });
  await t.throwsAsync(outer, { is: failure });
  t.is(await items.count(), 0);
});

test('a throw in a nested transaction undoes the outer one, though caught', async (t) => {
  const { db, items } = await openItems(t);
  const outer = db.transaction(async () => {
    await items.insert(item(1));
    await db.transaction(() => items.insert(item(2)).then(fail)).catch(() => {});
  });
  await t.throwsAsync(outer, { is: failure });
  t.is(await items.count(), 0);
});

test('tx.run joins from another context', async (t) => {
  const { db, items } = await openItems(t);
  const { tx, finish } = await idleTransaction(db, () => items.insert(item(1)));
  t.deepEqual([items.get(1), tx.run(() => items.get(1))], [undefined, item(1)]);
  t.is(await tx.run(() => items.insert(item(2))), 2);
  await t.throwsAsync(finish(fail), { is: failure });
  t.is(await items.count(), 0);
});

test('a call made after it has settled runs on its own, not in the next one', async (t) => {
  const { db, items } = await openItems(t);
  const later = gate();
  let [seen, late] = [];
  const first = db.transaction(() => {
    late = later.released.then(() => {
      seen = items.get(2);
      return items.insert(item(1));
    });
    fail();
  });
  await t.throwsAsync(first, { is: failure });
  const { finish } = await idleTransaction(db, () => items.insert(item(2)));
  later.release();
  await setImmediate();
  await t.throwsAsync(finish(fail), { is: failure });
  t.deepEqual([await late, seen], [1, undefined]);
  t.deepEqual(await idsOf(items), [1]);
});

test('it has no hold on another database', async (t) => {
  const [a, b] = [await openItems(t), await openItems(t)];
  const transaction = a.db.transaction(async () => {
    await b.items.insert(item(1));
    await b.db.transaction(() => Promise.all([a.items.insert(item(2)), b.items.insert(item(2))]));
    fail();
  });
  await t.throwsAsync(transaction, { is: failure });
  t.deepEqual([await idsOf(a.items), await idsOf(b.items)], [[], [1, 2]]);
});

test('tables, columns and indexes that it made or dropped are undone with it', async (t) => {
  const { db, items } = await openItems(t, [1]);
  await (await db.table('doomed', Item)).insert(item(1));
  let made;
  const transaction = db.transaction(async () => {
    made = await db.table('made', Item, { key: 'id' });
    await made.insert(item(1));
    const indexes = { byName: { on: ['name'], unique: true } };
    await db.table('items', { ...Item, note: types.int().nullable() }, { key: 'id', indexes });
    await db.dropTable('doomed');
    fail();
  });
  await t.throwsAsync(transaction, { is: failure });
  t.deepEqual((await db.tables()).toSorted(), ['doomed', 'items']);
  t.deepEqual(await (await db.table('doomed')).toArray(), [item(1)]);
  t.deepEqual(await (await db.table('items')).columns(), Object.keys(Item));
  t.is(await items.insert({ ...item(1), id: 2 }), 2);
  const next = await db.table('next', Item, { key: 'id' });
  await t.throwsAsync(made.insert(item(5)), { code: 'SCHEMA_MISMATCH' });
  t.is(await next.count(), 0);
  await db.verify();
});

test.serial('concurrent transfers lose no update, and readers see none half done', async (t) => {
  const db = await openFile(t);
  const accounts = await db.table(
    'accounts',
    { id: types.int(), funds: types.int() },
    { key: 'id' },
  );
  const expected = times(5, (id) => ({ id, funds: 100 }));
  await accounts.insertMany(expected);
  const random = new Random(1);
  async function add(id, amount) {
    const { funds } = accounts.get(id);
    await setImmediate();
    await accounts.update(id, { funds: funds + amount });
  }
  const transfers = times(150, (amount) => {
    const [from, to, abandoned] = [random.below(5), random.below(5), random.oneIn(4)];
    if (!abandoned) {
      expected[from].funds -= amount;
      expected[to].funds += amount;
    }
    return db.transaction(async () => {
      await add(from, -amount);
      if (abandoned) fail();
      await add(to, amount);
    });
  });
  const totals = new Set();
  let settled = false;
  Promise.allSettled(transfers).then(() => (settled = true));
  while (!settled) {
    totals.add((await accounts.aggregate((r) => ({ sum: r.funds.sum() })).first()).sum);
    await setImmediate();
  }
  t.deepEqual([...totals], [500]);
  t.deepEqual(await accounts.toArray(), expected);
});

test.serial('a transaction may be larger than the budget', async (t) => {
  const db = await openFile(t);
  const table = await db.table('wide', Wide, { key: 'id' });
  const load = async () => {
    await table.insertMany(wideRows());
    t.is(await table.updateWhere((r) => r.id.mod(2).eq(0), { text: 'even' }), WIDE_ROWS / 2);
  };
  await t.throwsAsync(
    db.transaction(() => load().then(fail)),
    { is: failure },
  );
  t.is(await table.count(), 0);
  await db.transaction(load);
  t.is(await table.where((r) => r.text.eq('even')).count(), WIDE_ROWS / 2);
  await db.verify();
  assertIdle(t, db);
});

test.serial(
  'a loop in a transaction sees its table as it began, while it rewrites it',
  async (t) => {
    const db = await openFile(t);
    const table = await db.table('wide', Wide, { key: 'id' });
    const seen = [];
    await db.transaction(async () => {
      await table.insertMany(wideRows());
      for await (const { id, text } of table) {
        seen.push({ id, length: text.length });
        if (id % 6000 === 0) await table.updateWhere((r) => r.id.gt(id), { text: `${id}` });
        if (id % 500 === 0) await table.insert({ id: WIDE_ROWS + id, text: 'new' });
      }
    });
    assertRows(
      t,
      seen,
      times(WIDE_ROWS, (id) => ({ id, length: 1024 })),
    );
    await db.verify();
  },
);

test('the source of a bulk write may itself read and write', async (t) => {
  const { db, items } = await openItems(t);
  async function* logging(id) {
    await items.insert(item(id));
    yield item(items.get(id).id + 1);
  }
  await items.insertMany(logging(1));
  await db.transaction(() => items.insertMany(logging(3)));
  t.deepEqual(await idsOf(items), [1, 2, 3, 4]);
});

test('a write that waits past lockTimeout is LOCKED, and the transaction goes on', async (t) => {
  const { db, items } = await openItems(t, [], { lockTimeout: 30 });
  const { finish } = await idleTransaction(db, () => items.insert(item(1)));
  for (const write of [
    () => items.insert(item(2)),
    () => items.insertMany(generate(3, (i) => item(10 + i))),
    () => db.transaction(() => items.insert(item(3))),
    () => db.table('others', Item),
  ]) {
    await t.throwsAsync(write, { code: 'LOCKED', message: /lockTimeout/ }, String(write));
  }
  await finish(() => items.insert(item(4)));
  await items.insert(item(5));
  t.deepEqual(await idsOf(items), [1, 4, 5]);
  assertIdle(t, db);
});

test.serial('lockTimeout does not count while the transaction is at work', async (t) => {
  const { db, items } = await openItems(t, [], { lockTimeout: 250 });
  const started = gate();
  const busy = db.transaction(async () => {
    started.release();
    for (const end = Date.now() + 750; Date.now() < end;) await items.upsert(item(1));
  });
  await started.released;
  await Promise.all([items.insert(item(2)), busy]);
  t.deepEqual(await idsOf(items), [1, 2]);
});
