// Queries that are open together share the smallest budget, and none may block another.

import { readFile } from 'node:fs/promises';
import test from 'ava';
import { desc } from 'spillway';
import { assertStreams } from './support/compare.js';
import { WIDE_ROWS, Wide, fromWideRows, times, wideRow, wideRows } from './support/data.js';
import { assertReleased, assertSpilled, openDb } from './support/database.js';
import { newFile, newPath } from './support/files.js';

// Each spills, and gives every wide row once.
const OPERATORS = {
  sort: (rows) => rows.orderBy('id'),
  join: (rows) => rows.join(rows, { on: ['id', 'text'] }),
  group: (rows) => rows.groupBy('id').aggregate((r) => ({ text: r.text.max() })),
};

const isWhole = (row) => row.text === wideRow(row.id).text;

/** Reads one of the operators to its end, awaiting `pause` at each of the given rows. */
async function readAll(t, query, pausesAt = [], pause = undefined) {
  const ids = new Set();
  let position = 0;
  for await (const row of query) {
    if (isWhole(row)) ids.add(row.id);
    if (pausesAt.includes(position++)) await pause();
  }
  t.deepEqual([position, ids.size], [WIDE_ROWS, WIDE_ROWS]);
}

async function wideFile(db) {
  const path = newPath();
  await fromWideRows(db).writeCsv(path);
  return db.csv(path, { schema: Wide });
}

function assertSpilledAndReleased(t, db) {
  assertSpilled(t, db);
  assertReleased(t, db);
}

for (const [name, outer] of Object.entries({ scan: (rows) => rows, ...OPERATORS })) {
  test.serial(`every operator runs inside a loop over a ${name}`, async (t) => {
    const db = await openDb(t);
    const rows = await wideFile(db);
    await readAll(t, outer(rows), [0, WIDE_ROWS / 2], async () => {
      for (const inner of Object.values(OPERATORS)) {
        const before = db.stats().spilledBytes;
        await readAll(t, inner(rows));
        t.true(db.stats().spilledBytes > before);
      }
    });
    assertSpilledAndReleased(t, db);
  });
}

for (const threads of [1, 4]) {
  test.serial(`loops nest nine deep, threads: ${threads}`, async (t) => {
    const db = await openDb(t, { threads });
    const rows = await wideFile(db);
    const operators = Object.values(OPERATORS);
    async function nest(depth) {
      if (depth === 9) return t.is(db.stats().activeQueries, 9);
      await readAll(t, operators[depth % 3](rows), [100], () => nest(depth + 1));
    }
    await nest(0);
    assertSpilledAndReleased(t, db);
  });
}

test.serial('a small query for every hundredth row of a spilled sort', async (t) => {
  const db = await openDb(t);
  const pauses = times(WIDE_ROWS / 100, (i) => i * 100);
  await readAll(t, fromWideRows(db).orderBy('id'), pauses, async () => {
    t.deepEqual(await fromWideRows(db, 10).orderBy(desc('id')).first(), wideRow(9));
  });
  assertSpilledAndReleased(t, db);
});

for (const names of [
  ['sort', 'sort'],
  ['sort', 'sort', 'sort'],
  ['sort', 'join', 'group'],
]) {
  test.serial(`${names.join(', ')} are read in lockstep`, async (t) => {
    const db = await openDb(t);
    const rows = await wideFile(db);
    const readers = names.map((name) => ({
      iterator: OPERATORS[name](rows)[Symbol.asyncIterator](),
      ids: [],
    }));
    for (let i = 0; i < WIDE_ROWS; i++) {
      for (const { iterator, ids } of readers) {
        const { value } = await iterator.next();
        if (isWhole(value)) ids.push(value.id);
      }
    }
    for (const [i, { iterator, ids }] of readers.entries()) {
      t.true((await iterator.next()).done);
      if (names[i] !== 'sort') ids.sort((a, b) => a - b);
      t.true(ids.length === WIDE_ROWS && ids.every((id, position) => id === position));
    }
    assertSpilledAndReleased(t, db);
  });
}

test.serial('each operator feeds the next through from', async (t) => {
  const db = await openDb(t);
  const { sort, join, group } = OPERATORS;
  const query = [sort, join, group, sort].reduce(
    (input, operator) => operator(db.from(input, Wide)),
    await wideFile(db),
  );
  await assertStreams(t, query, WIDE_ROWS, wideRow);
  assertSpilledAndReleased(t, db);
});

test.serial('a source may run a query while its own query holds a half-built sort', async (t) => {
  const db = await openDb(t);
  async function* interrupted() {
    let taken = 0;
    for (const row of wideRows()) {
      if (++taken % 8000 === 0) await readAll(t, OPERATORS.group(fromWideRows(db)));
      yield row;
    }
  }
  await assertStreams(t, db.from(interrupted, Wide).orderBy('id'), WIDE_ROWS, wideRow);
  assertSpilledAndReleased(t, db);
});

test.serial("16 sorts at once share the budget and leave Node's file threads free", async (t) => {
  const db = await openDb(t);
  const path = newFile('read meanwhile');
  let reading;
  // No sort can end before the read does, so a read that queued behind them would never end.
  async function* rowsThenRead() {
    yield* wideRows(6000);
    reading ??= readFile(path, 'utf8');
    await reading;
  }
  const sort = () => assertStreams(t, db.from(rowsThenRead, Wide).orderBy('id'), 6000, wideRow);
  await Promise.all(times(16, sort));
  t.is(await reading, 'read meanwhile');
  assertSpilledAndReleased(t, db);
});
