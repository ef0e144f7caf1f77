import test from 'ava';
import { desc, lit, types } from 'spillway';
import { runProgram } from './support/child.js';
import { assertStreams } from './support/compare.js';
import {
  WIDE_ROWS,
  Wide,
  endlessWideRows,
  fromWideRows,
  generate,
  times,
  wideRow,
} from './support/data.js';
import {
  assertRecovered,
  assertReleased,
  assertSpilled,
  assertWithinBudget,
  fromValues,
  openDb,
  valuesOf,
} from './support/database.js';
import { newFile } from './support/files.js';
import { SCALARS } from './support/scalars.js';
import { OPTIONS, assertIdle, idsOf, item, openItems } from './support/store.js';

const CLOSED = { code: 'CLOSED' };

const wideTemp = (db) => db.from(generate(WIDE_ROWS, wideRow), Wide).materialize();

test.serial('a temporary table keeps the order of more rows than fit, for any query', async (t) => {
  const db = await openDb(t);
  const temp = await wideTemp(db);
  t.is(db.stats().activeQueries, 0);
  await Promise.all(times(2, () => assertStreams(t, temp, WIDE_ROWS, wideRow)));
  await assertStreams(t, temp.orderBy(desc('text')), WIDE_ROWS, (i) => wideRow(WIDE_ROWS - 1 - i));
  t.is(await temp.join(temp, { on: 'id', suffix: '2' }).count(), WIDE_ROWS);
  t.deepEqual(
    await temp
      .where((r) => r.id.eq(77))
      .select('id')
      .toArray(),
    [{ id: 77 }],
  );
  assertSpilled(t, db);
  await temp.close();
  assertReleased(t, db);
});

test('it keeps every type of value, and inferred types', async (t) => {
  const db = await openDb(t);
  for (const { type, ascending } of Object.values(SCALARS)) {
    for (const values of [[...ascending, null], []]) {
      t.deepEqual(
        await valuesOf(await fromValues(db, values, type.nullable()).materialize()),
        values,
      );
    }
  }
  const file = db.csv(newFile('a,b\n1,x\n'));
  const temp = await file.materialize();
  t.deepEqual(await temp.schema(), await file.schema());
  t.throws(() => temp.select('c'), { instanceOf: TypeError });
});

test.serial('after close(), running queries finish and later ones fail', async (t) => {
  const db = await openDb(t);
  const temp = await wideTemp(db);
  const derived = temp.select('id');
  const [cursor, running] = [await temp.cursor(), derived.concat(derived).toArray()];
  await Promise.all([temp.close(), temp[Symbol.asyncDispose]()]);
  for (const query of [temp, derived, derived.filter(() => true)]) {
    await t.throwsAsync(query.count(), CLOSED);
  }
  t.is((await running).length, 2 * WIDE_ROWS);
  let last;
  for await (last of cursor);
  t.deepEqual(last, wideRow(WIDE_ROWS - 1));
  await cursor.close();
  await assertRecovered(t, db);
});

test.serial('db.close() frees it, and it may still be closed', async (t) => {
  const db = await openDb(t);
  const temp = await wideTemp(db);
  await db.close();
  assertReleased(t, db);
  await t.throwsAsync(temp.count(), CLOSED);
  await t.throwsAsync(temp.materialize(), CLOSED);
  await temp.close();
});

test.serial('a failure or an abort, even at the last moment, keeps nothing', async (t) => {
  const db = await openDb(t);
  const [controller, reason] = [new AbortController(), new Error('enough')];
  const endless = db.from(
    endlessWideRows((i) => i === WIDE_ROWS && controller.abort(reason)),
    Wide,
  );
  await t.throwsAsync(endless.materialize({ signal: controller.signal }), { is: reason });
  function onProgress({ rowsRead }) {
    if (rowsRead === 100) throw reason;
  }
  await t.throwsAsync(fromWideRows(db, 100).materialize({ onProgress }), { is: reason });
  await assertRecovered(t, db);
});

test('it has the writes of its transaction, and outlives it', async (t) => {
  const { db, items } = await openItems(t, [1]);
  let temp;
  await t.throwsAsync(
    db.transaction(async () => {
      void items.insert(item(2));
      temp = await items.materialize();
      throw new Error('undo');
    }),
  );
  t.deepEqual([await idsOf(items), await idsOf(temp)], [[1], [1, 2]]);
  t.is(await items.upsertMany(temp), 2);
  await temp.close();
  assertIdle(t, db);
});

test.serial('thousands of runs can be merged or concatenated', async (t) => {
  const db = await openDb(t);
  const [length, each] = [3000, 8];
  const runs = [];
  for (let run = 0; run < length; run++) {
    runs.push(
      await db
        .from(
          times(each, (i) => wideRow(i * length + run)),
          Wide,
        )
        .materialize(),
    );
  }
  await assertStreams(t, db.merge(runs, 'id'), length * each, wideRow);
  const chained = runs.reduce((all, run) => all.concat(run));
  await assertStreams(t, chained, length * each, (i) =>
    wideRow((i % each) * length + Math.floor(i / each)),
  );
  assertWithinBudget(t, db);
  await Promise.all(runs.map((run) => run.close()));
  assertReleased(t, db);
});

test('a column of untyped nulls takes its type from a later input of concat', async (t) => {
  const numbers = fromValues(await openDb(t), [1], types.int());
  const nulls = numbers.select(() => ({ v: lit(null) }));
  t.deepEqual(await valuesOf(nulls.concat(nulls).concat(numbers)), [null, null, 1]);
});

test.serial('one that is dropped is freed once no query can read it', async (t) => {
  t.deepEqual(await runProgram('dropped-temp.js', { options: OPTIONS }), { rows: 2000, used: 0 });
});
