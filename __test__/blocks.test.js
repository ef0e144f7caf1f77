import test from 'ava';
import { walk } from './support/cursor-model.js';
import { Random, WIDE_ROWS, Wide, fromWideRows, times, wideRow } from './support/data.js';
import { assertIdle, assertWrongUse, item, openFile, openItems } from './support/store.js';

async function wideTable(t, length) {
  const db = await openFile(t);
  const table = await db.table('wide', Wide, { key: 'id' });
  await table.insertMany(fromWideRows(db, length));
  return { db, table };
}

/** The ids in each block. */
async function blocksOf(table, pages) {
  const blocks = [];
  for await (const block of table.blocks({ pages })) {
    const ids = [];
    for await (const { id } of block) ids.push(id);
    blocks.push(ids);
  }
  return blocks;
}

test.serial('blocks cut a table into runs of that many pages, in key order', async (t) => {
  const { db, table } = await wideTable(t, 5000);
  const { pages } = table.stats();
  const single = await blocksOf(table, 1);
  t.true(pages > 7);
  t.is(single.length, pages);
  t.deepEqual(
    single.flat(),
    times(5000, (id) => id),
  );
  for (const size of [2, 7, pages, pages + 1, Number.MAX_SAFE_INTEGER]) {
    const expected = times(Math.ceil(pages / size), (i) =>
      single.slice(i * size, (i + 1) * size).flat(),
    );
    t.deepEqual(await blocksOf(table, size), expected, `blocks of ${size}`);
  }
  assertIdle(t, db);
});

test.serial('each block is a cursor of its own, even one larger than the budget', async (t) => {
  const { db, table } = await wideTable(t, WIDE_ROWS);
  const random = new Random(Number(process.env.SPILLWAY_SEED ?? 0));
  for (const pages of [5, table.stats().pages - 1]) {
    const expected = await blocksOf(table, pages);
    for await (const block of table.blocks({ pages })) {
      const ids = expected.shift();
      const [length, rowAt] = [ids.length, (i) => wideRow(ids[i])];
      await walk(block, { length, rowAt, random, moves: 20, reach: length });
    }
    t.deepEqual(expected, []);
  }
  assertIdle(t, db);
});

test.serial('moving on closes a block, however much of it was read', async (t) => {
  const { db, table } = await wideTable(t, 5000);
  const expected = (await blocksOf(table, 3)).map(([first]) => first);
  const [firsts, blocks] = [[], []];
  for await (const block of table.blocks({ pages: 3 })) {
    if (blocks.length > 0) await t.throwsAsync(blocks.at(-1).next(), { code: 'CLOSED' });
    const isSkipped = blocks.push(block) % 3 === 0;
    firsts.push(isSkipped ? expected[firsts.length] : (await block.next()).value.id);
    block.mark();
    if (blocks.length % 2 === 0) await block.close();
  }
  t.deepEqual(firsts, expected);
  t.true(blocks.every((block) => !block.hasNext()));
  assertIdle(t, db);
});

test.serial('blocks have every small write, and none made during the loop', async (t) => {
  const { table } = await wideTable(t, 2000);
  await Promise.all(times(500, (id) => table.delete(id + 100)));
  await table.insert(wideRow(5000));
  const expected = (await table.select('id').toArray()).map(({ id }) => id);
  const ids = [];
  for await (const block of table.blocks({ pages: 1 })) {
    t.true(block.hasNext());
    await table.deleteWhere((r) => r.id.gt(1000));
    for await (const { id } of block) ids.push(id);
  }
  t.deepEqual(ids, expected);
});

test("an empty table has no blocks, until a transaction's own write", async (t) => {
  const { db, items } = await openItems(t);
  t.deepEqual(await blocksOf(items, 1), []);
  await db.transaction(async () => {
    void items.insert(item(1));
    t.deepEqual(await blocksOf(items, 1), [[1]]);
  });
});

test.serial('a break or an abort frees the snapshot', async (t) => {
  const { db, table } = await wideTable(t, 2000);
  for await (const block of table.blocks({ pages: 1 })) if (await block.next()) break;
  assertIdle(t, db);

  const [controller, reason] = [new AbortController(), new Error('enough')];
  await t.throwsAsync(
    async () => {
      for await (const _ of table.blocks({ pages: 1, signal: controller.signal }))
        controller.abort(reason);
    },
    { is: reason },
  );
  assertIdle(t, db);
});

test('the size of a block is a whole number of pages', async (t) => {
  const { items } = await openItems(t);
  for (const options of [undefined, {}, { pages: 0 }, { pages: 1.5 }, { page: 1 }]) {
    await assertWrongUse(t, () => items.blocks(options), /pages/);
  }
});
