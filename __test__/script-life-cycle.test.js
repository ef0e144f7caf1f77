// However a JavaScript step ends, it frees everything. While it runs, it shares the event loop.

import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { types } from 'spillway';
import { WIDE_ROWS, Wide, endlessWideRows, fromWideRows, generate, times } from './support/data.js';
import { assertRecovered, assertReleased, assertSpilled, openDb } from './support/database.js';
import { mostTicksInATurn, spin } from './support/event-loop.js';
import { Item, item, openItems } from './support/store.js';

const V = { v: types.int() };

/** Each step in a form that calls `visit` and passes the row on. */
const STEPS = {
  filter: (query, visit) => query.filter((row) => (visit(row), true)),
  map: (query, visit) => query.map((row) => (visit(row), row), Wide),
  flatMap: (query, visit) => query.flatMap((row) => (visit(row), [row]), Wide),
  transform: (query, visit) =>
    query.transform(async function* (rows) {
      for await (const row of rows) yield (visit(row), row);
    }, Wide),
};

for (const [name, step] of Object.entries(STEPS)) {
  /** Calls `stop` halfway through the rows of a spilled sort. */
  const stopping = (db, stop) =>
    step(fromWideRows(db).orderBy('id'), ({ id }) => id === WIDE_ROWS / 2 && stop());

  test.serial(`a break frees a ${name}, whose callback is not called again`, async (t) => {
    const db = await openDb(t);
    let calls = 0;
    for await (const _ of step(fromWideRows(db).orderBy('id'), () => calls++)) break;
    const callsAtBreak = calls;
    assertSpilled(t, db);
    assertReleased(t, db);
    await setTimeout(20);
    t.true(calls === callsAtBreak && calls < WIDE_ROWS / 2);
  });

  test.serial(`what ${name} throws comes back as it is`, async (t) => {
    const db = await openDb(t);
    for (const thrown of [new Error('mine'), undefined]) {
      const query = stopping(db, () => {
        throw thrown;
      });
      t.deepEqual(await Promise.allSettled([query.count()]), [
        { status: 'rejected', reason: thrown },
      ]);
    }
    await assertRecovered(t, db);
  });

  test.serial(`an abort or close() from within ${name} rejects its query`, async (t) => {
    const db = await openDb(t);
    const [controller, reason] = [new AbortController(), new Error('enough')];
    const aborted = stopping(db, () => controller.abort(reason));
    await t.throwsAsync(aborted.count({ signal: controller.signal }), { is: reason });
    await assertRecovered(t, db);
    await t.throwsAsync(stopping(db, () => db.close()).count(), { code: 'CLOSED' });
    assertReleased(t, db);
  });

  test.serial(`a limit ends an endless ${name}`, async (t) => {
    const db = await openDb(t);
    const endless = step(
      db.from(() => endlessWideRows(), Wide),
      () => {},
    );
    for (const limit of times(30, (i) => i * i)) {
      t.is((await endless.limit(limit).toArray()).length, limit);
    }
    assertReleased(t, db);
  });

  test.serial(`a slow ${name} lets the event loop turn`, async (t) => {
    const query = (await openDb(t)).from(
      times(200, (id) => ({ id, text: '' })),
      Wide,
    );
    const most = await mostTicksInATurn((tick) => step(query, () => tick(spin(2))).count());
    t.true(most <= 5, `${most} calls in one turn`);
  });
}

test.serial('so do slow steps that give no rows, and a flatMap that gives millions', async (t) => {
  const query = (await openDb(t)).from(
    times(200, (v) => ({ v })),
    V,
  );
  const dropping = [
    (tick) => query.flatMap(() => (tick(spin(2)), []), V),
    (tick) =>
      query.transform(async function* (rows) {
        for await (const _ of rows) tick(spin(2));
        yield* [];
      }, V),
  ];
  for (const build of dropping)
    t.true((await mostTicksInATurn((tick) => build(tick).count())) <= 5);

  const flood = (tick) => query.limit(1).flatMap(() => generate(3e6, (v) => (tick(), { v })), V);
  t.true((await mostTicksInATurn((tick) => flood(tick).count())) < 200_000);
});

/** Endless steps that note when their generator's `finally` has run. */
const GENERATORS = {
  flatMap: (query, onClose) =>
    query.flatMap(function* (row) {
      try {
        for (;;) yield row;
      } finally {
        onClose();
      }
    }, Wide),
  transform: (query, onClose) =>
    query.transform(async function* (rows) {
      try {
        yield* rows;
      } finally {
        await setTimeout(1);
        onClose();
      }
    }, Wide),
};

const ENDINGS = {
  'a limit': (query) => query.first(),
  'a break': async (query) => {
    for await (const _ of query) break;
  },
  'an abort': (query) => query.count({ signal: AbortSignal.timeout(200) }),
  'a later failure': (query) => query.select((r) => ({ v: r.text.cast(types.int()) })).toArray(),
  'close()': async (query, db) => {
    await query.rows().next();
    await db.close();
  },
};

for (const [name, step] of Object.entries(GENERATORS)) {
  for (const [ending, end] of Object.entries(ENDINGS)) {
    test.serial(`${ending} closes the generator of a ${name}, and its source's`, async (t) => {
      const db = await openDb(t);
      const closed = [];
      function* source() {
        try {
          yield* endlessWideRows();
        } finally {
          closed.push('source');
        }
      }
      await Promise.allSettled([
        end(
          step(db.from(source, Wide), () => closed.push('step')),
          db,
        ),
      ]);
      t.deepEqual(closed.sort(), ['source', 'step']);
      assertReleased(t, db);
    });
  }
}

test.serial('a transform never takes an input that was cut off for a whole one', async (t) => {
  const db = await openDb(t);
  const summary = db
    .from(() => endlessWideRows(), Wide)
    .transform(async function* (rows) {
      for await (const _ of rows);
      t.fail('the input seemed to end');
      yield { v: 0 };
    }, V);
  await t.throwsAsync(summary.count({ signal: AbortSignal.timeout(50) }), {
    any: true,
    name: 'TimeoutError',
  });
  assertReleased(t, db);
});

test('a transform cannot hide the failure of its input', async (t) => {
  const db = await openDb(t);
  const bad = db
    .from([{ v: 'x' }], { v: types.string() })
    .select((r) => ({ v: r.v.cast(types.int()) }));
  const lenient = bad.transform(async function* (rows) {
    try {
      yield* rows;
    } catch {
      yield { v: 0 };
    }
  }, V);
  await t.throwsAsync(lenient.toArray(), { code: 'BAD_INPUT' });
});

test('an abort does not wait for a transform that is stuck', async (t) => {
  const db = await openDb(t);
  const controller = new AbortController();
  const stuck = fromWideRows(db, 10).transform(async function* (rows) {
    yield (await rows.next()).value;
    controller.abort();
    await new Promise(() => {});
  }, Wide);
  await t.throwsAsync(stuck.count({ signal: controller.signal }), {
    any: true,
    name: 'AbortError',
  });
  assertReleased(t, db);
});

test.serial('a step that is getting on does not make its transaction idle', async (t) => {
  const { db, items } = await openItems(
    t,
    times(300, (i) => i),
    { lockTimeout: 100 },
  );
  const slow = items.map(({ id }) => (spin(1), item(id + 1000)), Item);
  const outcomes = await Promise.all([
    db.transaction(() => items.insertMany(slow)),
    items.insert(item(-1)),
  ]);
  t.deepEqual(outcomes, [300, -1]);
});
