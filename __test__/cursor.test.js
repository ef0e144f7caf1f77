import test from 'ava';
import { types } from 'spillway';
import { runProgram } from './support/child.js';
import { walk } from './support/cursor-model.js';
import {
  MiB,
  Random,
  WIDE_ROWS,
  Wide,
  endlessWideRows,
  fromWideRows,
  generate,
  paddedText,
  times,
  wideRow,
} from './support/data.js';
import {
  assertRecovered,
  assertReleased,
  assertSpilled,
  fromValues,
  openDb,
} from './support/database.js';
import { mostTicksInATurn, spin } from './support/event-loop.js';
import { OPTIONS, assertIdle, assertWrongUse, item, openItems } from './support/store.js';

const SEED = Number(process.env.SPILLWAY_SEED ?? 0);
const CLOSED = { code: 'CLOSED' };

const cursorOver = async (t, values) => fromValues(await openDb(t), values, types.int()).cursor();

async function take(cursor, most = Infinity) {
  const values = [];
  for await (const row of cursor) if (values.push(row.v ?? row.id) === most) break;
  return values;
}

test('after a reset the marked row comes again, as often as asked, and after the end', async (t) => {
  const cursor = await cursorOver(t, [1, 2, 3, 4]);
  t.deepEqual(await take(cursor, 2), [1, 2]);
  cursor.mark();
  for (const _ of times(3, () => {})) {
    cursor.reset();
    t.true(cursor.hasNext());
    t.deepEqual(await take(cursor), [2, 3, 4]);
    t.false(cursor.hasNext());
  }
  cursor.mark();
  cursor.reset();
  t.deepEqual(await take(cursor), [4]);
});

test('a mark with no row to remember, and a reset with no mark, do nothing', async (t) => {
  const cursor = await cursorOver(t, [1, 2, 3]);
  cursor.mark();
  t.deepEqual(await take(cursor, 1), [1]);
  cursor.reset();
  t.deepEqual(await take(cursor, 1), [2]);
  cursor.mark();
  t.deepEqual(await take(cursor, 1), [3]);
  cursor.reset();
  cursor.mark();
  cursor.reset();
  t.deepEqual(await take(cursor), [2, 3]);
});

const textRow = (length) => (id) => ({ id, text: paddedText(id, length(id)) });

const SHAPES = {
  'no rows': { length: 0, rowAt: wideRow, reach: 2 },
  'one row': { length: 1, rowAt: wideRow, reach: 2 },
  'thousands of rows a page': { length: 40_000, rowAt: textRow(() => 0), reach: 4000 },
  'a few rows a page': { length: 3000, rowAt: textRow(() => 5000), reach: 200 },
  'rows larger than a page': {
    length: 400,
    rowAt: textRow((id) => (id % 7 ? 20 : MiB / 8)),
    reach: 9,
  },
  'more rows than fit': { length: WIDE_ROWS, rowAt: wideRow, reach: 2000 },
};

for (const [name, shape] of Object.entries(SHAPES)) {
  test.serial(`random moves agree with an array: ${name}`, async (t) => {
    const db = await openDb(t);
    const rows = db.from(() => generate(shape.length, shape.rowAt), Wide);
    for (const [seed, query] of [rows, rows.orderBy('text'), rows.filter(() => true)].entries()) {
      const cursor = await query.cursor();
      await walk(cursor, { ...shape, random: new Random(3 * SEED + seed), moves: 300 });
      await cursor.close();
      assertReleased(t, db);
    }
  });
}

test.serial(
  'a reset goes back over more than the budget, in a source that is read once',
  async (t) => {
    const db = await openDb(t);
    const cursor = await db.from(generate(2 * WIDE_ROWS, wideRow), Wide).cursor();
    await cursor.next();
    cursor.mark();
    for (const _ of times(3, () => {})) {
      cursor.reset();
      t.deepEqual(
        await take(cursor),
        times(2 * WIDE_ROWS, (id) => id),
      );
    }
    assertSpilled(t, db);
  },
);

test.serial('rows that no reset can reach are not kept', async (t) => {
  const db = await openDb(t);
  const cursor = await db.from(endlessWideRows(), Wide).cursor();
  await take(cursor, 2 * WIDE_ROWS);
  for (const _ of times((2 * WIDE_ROWS) / 100, () => {})) {
    cursor.mark();
    await take(cursor, 100);
  }
  t.is(db.stats().spilledBytes, 0);
});

test.serial('many idle cursors leave room for a sort', async (t) => {
  const db = await openDb(t);
  const cursors = await Promise.all(times(20, () => fromWideRows(db, 2000).orderBy('id').cursor()));
  for (const cursor of cursors) {
    await cursor.next();
    cursor.mark();
    await take(cursor, 1500);
  }
  t.deepEqual(
    await fromWideRows(db)
      .orderBy('id')
      .offset(WIDE_ROWS - 1)
      .first(),
    wideRow(WIDE_ROWS - 1),
  );
  for (const cursor of cursors) {
    cursor.reset();
    t.deepEqual(
      await take(cursor),
      times(2000, (id) => id),
    );
  }
  assertSpilled(t, db);
});

test('a row comes again as it was, whatever was done to it', async (t) => {
  const cursor = await fromValues(await openDb(t), [new Date(5)], types.timestamp()).cursor();
  (await cursor.next()).value.v.setTime(6);
  cursor.mark();
  cursor.reset();
  t.deepEqual((await cursor.next()).value, { v: new Date(5) });
});

test('calls of next are answered in order, and may not overlap a mark or a reset', async (t) => {
  const cursor = await cursorOver(
    t,
    times(20_000, (v) => v),
  );
  const pending = times(20_000, () => cursor.next());
  await assertWrongUse(t, () => cursor.mark(), /mark.*pending/);
  await assertWrongUse(t, () => cursor.reset(), /reset.*pending/);
  t.true((await Promise.all(pending)).every(({ value }, v) => value.v === v));
});

test.serial('a loop within one page lets the event loop turn', async (t) => {
  const cursor = await cursorOver(
    t,
    times(200, (v) => v),
  );
  const most = await mostTicksInATurn(async (tick) => {
    for await (const _ of cursor) tick(spin(2));
  });
  t.true(most <= 5, `${most} rows in one turn`);
});

test.serial('close() frees a cursor, whose next then rejects', async (t) => {
  const db = await openDb(t);
  const cursor = await fromWideRows(db).orderBy('id').cursor();
  await take(cursor, 100);
  cursor.mark();
  const pending = Promise.allSettled(times(1000, () => cursor.next()));
  await Promise.all([cursor.close(), cursor[Symbol.asyncDispose]()]);
  assertReleased(t, db);
  t.like((await pending).at(-1), { reason: CLOSED });
  cursor.reset();
  t.false(cursor.hasNext());
  await t.throwsAsync(cursor.next(), CLOSED);
});

test.serial(
  'an abort or db.close() is reported by next, and is not taken for the end',
  async (t) => {
    const db = await openDb(t);
    const [controller, reason] = [new AbortController(), new Error('enough')];
    const options = { signal: controller.signal };
    const query = fromWideRows(db).orderBy('id');
    const aborted = await query.cursor(options);
    controller.abort(reason);
    t.true(aborted.hasNext());
    await t.throwsAsync(aborted.next(), { is: reason });
    await t.throwsAsync(query.cursor(options), { is: reason });
    await assertRecovered(t, db);

    const orphan = await query.cursor();
    await db.close();
    assertReleased(t, db);
    t.true(orphan.hasNext());
    await t.throwsAsync(orphan.next(), CLOSED);
    await orphan.close();
  },
);

test.serial('a failure is reported where it lies, and is not taken for the end', async (t) => {
  const db = await openDb(t);
  const parsed = (cells) =>
    fromValues(db, cells, types.string()).select((r) => ({ v: r.v.cast(types.int()) }));
  await t.throwsAsync(parsed(['x']).cursor(), { code: 'BAD_INPUT' });
  const cursor = await parsed([...times(100_000, String), 'x']).cursor();
  await t.throwsAsync(
    async () => {
      while (cursor.hasNext()) await cursor.next();
    },
    { code: 'BAD_INPUT' },
  );
  await t.throwsAsync(cursor.next(), { code: 'BAD_INPUT' });
  await assertRecovered(t, db);
});

test("a cursor keeps its snapshot, which has its transaction's earlier writes", async (t) => {
  const { db, items } = await openItems(t, [1, 2]);
  await db.transaction(async () => {
    void items.insert(item(3));
    const cursor = await items.cursor();
    await cursor.next();
    cursor.mark();
    await items.delete(2);
    cursor.reset();
    t.deepEqual(await take(cursor), [1, 2, 3]);
    await cursor.close();
  });
  assertIdle(t, db);
});

test.serial('an idle cursor lets the process exit, and a dropped one is freed', async (t) => {
  const { held, collected, idle } = await runProgram('idle-cursors.js', { options: OPTIONS });
  t.like(held, { activeQueries: 2 });
  t.like(collected, { activeQueries: 0, oldestSnapshotMs: 0 });
  t.is(idle, 4);
});
