// One row may take a quarter of the budget, and no more.

import test from 'ava';
import { count, desc, types } from 'spillway';
import { assertRows, assertRowsInAnyOrder } from './support/compare.js';
import { newFileOfRows } from './support/csv.js';
import { Wide, generate, paddedText, times } from './support/data.js';
import { SMALLEST_BUDGET, assertRecovered, assertSpilled } from './support/database.js';
import { assertWithinBudget, openDb } from './support/database.js';
import { filesBeside, newPath } from './support/files.js';

const QUARTER = SMALLEST_BUDGET / 4;

/** Six large rows among small ones, in the order of both columns. */
const ROWS = times(60, (id) => ({ id, text: paddedText(id, id % 10 === 3 ? QUARTER - 1024 : 20) }));
const SHUFFLED = times(60, (i) => ROWS[(i * 7) % 60]);
const FILE = newFileOfRows(SHUFFLED);

const SOURCES = {
  csv: (db) => db.csv(FILE),
  from: (db) => db.from(SHUFFLED, Wide),
};

for (const [name, source] of Object.entries(SOURCES)) {
  const threads = name === 'csv' ? 4 : 1;

  test.serial(`${name}: large rows are read and written`, async (t) => {
    const db = await openDb(t, { threads });
    const path = newPath();
    assertRows(t, await source(db).toArray(), SHUFFLED);
    await source(db).writeCsv(path);
    assertRows(t, await db.csv(path, { schema: Wide }).toArray(), SHUFFLED);
    assertWithinBudget(t, db);
  });

  for (const key of ['id', 'text']) {
    test.serial(`${name}: large rows are sorted by ${key}`, async (t) => {
      const db = await openDb(t, { threads });
      const path = newPath();
      await source(db).orderBy(key).writeCsv(path);
      assertRows(t, await db.csv(path).toArray(), ROWS);
      const top = source(db).orderBy(desc(key)).limit(30);
      assertRows(t, await top.toArray(), ROWS.toReversed().slice(0, 30));
      assertSpilled(t, db);
    });

    test.serial(`${name}: large rows are grouped by ${key}`, async (t) => {
      const db = await openDb(t, { threads });
      const other = key === 'id' ? 'text' : 'id';
      const groups = source(db)
        .groupBy(key)
        .aggregate((r) => ({ [other]: r[other].max(), n: count() }));
      const expected = ROWS.map((row) => ({ [key]: row[key], [other]: row[other], n: 1 }));
      assertRowsInAnyOrder(t, await groups.toArray(), expected);
      assertSpilled(t, db);
    });
  }

  test.serial(`${name}: large rows are joined, on either side and as keys`, async (t) => {
    const db = await openDb(t, { threads });
    const [large, ids] = [source(db), source(db).select('id')];
    assertRowsInAnyOrder(t, await large.join(ids, { on: 'id' }).toArray(), ROWS);
    assertRowsInAnyOrder(t, await ids.join(large, { on: 'id', kind: 'full' }).toArray(), ROWS);
    assertRowsInAnyOrder(t, await large.join(large.select('text'), { on: 'text' }).toArray(), ROWS);
    assertSpilled(t, db);
  });

  for (const using of ['sort-merge', 'nested-loop', 'page-nested-loop', 'block-nested-loop']) {
    for (const kind of ['inner', 'full']) {
      test.serial(
        `${name}: large rows are on either side of a join: ${kind}, ${using}`,
        async (t) => {
          const db = await openDb(t, { threads });
          const [large, ids] = [source(db), source(db).select('id')];
          const options = { on: 'id', kind, using };
          assertRowsInAnyOrder(t, await large.join(ids, options).toArray(), ROWS);
          assertRowsInAnyOrder(t, await ids.join(large, options).toArray(), ROWS);
        },
      );
    }
  }

  for (const [step, keepingEveryRow] of Object.entries({
    distinct: (rows) => rows.concat(rows).distinct(),
    distinctBy: (rows) => rows.concat(rows).distinctBy(['id']),
    top: (rows) => rows.groupBy('id').top(1, 'text'),
    first: (rows) => rows.groupBy('id').aggregate((r) => ({ text: r.text.first() })),
    median: (rows) =>
      rows
        .groupBy('text')
        .aggregate((r) => ({ id: r.id.median() }))
        .select('id', 'text'),
    countDistinct: (rows) =>
      rows
        .groupBy('id', 'text')
        .aggregate((r) => ({ n: r.id.countDistinct() }))
        .where((r) => r.n.eq(1))
        .omit('n'),
    merge: (rows, db) =>
      db.merge(
        [0, 1].map((n) =>
          rows
            .where((r) =>
              r.id
                .mod(3)
                .gt(0)
                .eq(n === 1),
            )
            .orderBy('id'),
        ),
        'id',
      ),
    materialize: (rows) => rows.materialize(),
    filter: (rows) => rows.filter(() => true),
    map: (rows) => rows.map((row) => row, Wide),
  })) {
    test.serial(`${name}: large rows pass through ${step}`, async (t) => {
      const db = await openDb(t, { threads });
      assertRowsInAnyOrder(t, await (await keepingEveryRow(source(db), db)).toArray(), ROWS);
    });
  }

  test.serial(`${name}: a cursor goes back over large rows`, async (t) => {
    const cursor = await source(await openDb(t, { threads })).cursor();
    await cursor.next();
    cursor.mark();
    for (const expected of [SHUFFLED.slice(1), SHUFFLED]) {
      const rows = [];
      while (await cursor.hasNext()) rows.push((await cursor.next()).value);
      assertRows(t, rows, expected);
      cursor.reset();
    }
    await cursor.close();
  });
}

test.serial('large rows enter and leave a map at once, however the lanes are timed', async (t) => {
  const db = await openDb(t, { threads: 4 });
  for (let run = 0; run < 20; run++) {
    const rows = db.csv(FILE).map((row) => row, Wide);
    t.is((await rows.toArray()).length, ROWS.length);
  }
});

test.serial('lists of nearly a quarter are made, and a longer one is LIMIT', async (t) => {
  const db = await openDb(t, { threads: 4 });
  const perList = Math.floor(QUARTER / 1010);
  const lists = (groups) =>
    db
      .from(() => generate(6 * perList, (id) => ({ id, text: paddedText(id, 1000) })), Wide)
      .derive((r) => ({ group: r.id.mod(groups) }))
      .groupBy('group')
      .aggregate((r) => ({ texts: r.text.list() }));
  let made = 0;
  for await (const { group, texts } of lists(6)) {
    t.true(texts.every((text, i) => text === paddedText(6 * i + group, 1000)));
    made += texts.length;
  }
  t.is(made, 6 * perList);
  await t.throwsAsync(lists(5).toArray(), { code: 'LIMIT', message: /list is too long/ });
});

test.serial('a large cell of quotes, twice as long in a file, is written and read', async (t) => {
  const db = await openDb(t);
  const rows = [{ id: 1, text: '"'.repeat(QUARTER / 2 - 1024) }];
  const path = newPath();
  await db.from(rows, Wide).writeCsv(path);
  assertRows(t, await db.csv(path).toArray(), rows);
});

test.serial('a large row is measured as UTF-8, not as it crosses from JavaScript', async (t) => {
  const db = await openDb(t);
  const rows = [{ id: 1, text: 'é'.padEnd(QUARTER - 1024, 'x') }];
  assertRows(t, await db.from(rows, Wide).orderBy('id').toArray(), rows);
  assertWithinBudget(t, db);
});

/** The largest size that a message names, which for LIMIT is the budget that it asks for. */
function budgetNamedBy(message) {
  const sizes = [...message.matchAll(/([\d.]+) ?MiB/g)].map((match) => Number(match[1]));
  return `${Math.max(...sizes)}MiB`;
}

for (const [name, source, place] of [
  ['csv', (db, rows) => db.csv(newFileOfRows(rows), { schema: Wide }), { line: 3 }],
  ['from', (db, rows) => db.from(rows, Wide), { row: 2 }],
]) {
  for (const size of [QUARTER + 1024, 5 * QUARTER]) {
    test.serial(
      `${name}: a row of ${size} bytes is LIMIT, naming a budget that works`,
      async (t) => {
        const db = await openDb(t);
        const rows = times(3, (id) => ({ id, text: paddedText(id, id === 1 ? size : 20) }));
        const path = newPath();
        const error = await t.throwsAsync(source(db, rows).orderBy('id').writeCsv(path));
        t.like(error, { code: 'LIMIT', ...place });
        t.deepEqual(filesBeside(path), []);
        await assertRecovered(t, db);

        const roomy = await openDb(t, { memory: budgetNamedBy(error.message) });
        assertRows(t, await source(roomy, rows).orderBy('id').toArray(), rows);
      },
    );
  }
}

test.serial('a row that a query makes too large is LIMIT', async (t) => {
  const db = await openDb(t);
  const query = db
    .from([{ v: 'x'.repeat(QUARTER - 1024) }], { v: types.string() })
    .select((r) => Object.fromEntries(times(5, (i) => [`copy${i}`, r.v])));
  await t.throwsAsync(query.orderBy('copy0').toArray(), { code: 'LIMIT', message: /MiB/ });
  assertWithinBudget(t, db);
  await assertRecovered(t, db);
});
