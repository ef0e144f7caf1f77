import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import test from 'ava';
import { types } from 'spillway';
import { Wide, endlessWideRows, generate, times } from './support/data.js';
import { assertRecovered, assertReleased, openDb, valuesOf } from './support/database.js';

const Value = { v: types.int() };
const ROWS = times(3, (v) => ({ v }));

async function* slowly(rows) {
  for (const row of rows) yield await setImmediate(row);
}

for (const [name, make] of Object.entries({
  'an array': () => ROWS,
  'a set': () => new Set(ROWS),
  'a function that returns an iterator': () => () => ROWS.values(),
  'an async generator function': () => () => slowly(ROWS),
})) {
  test(`${name} can be run again and joined with itself`, async (t) => {
    const query = (await openDb(t)).from(make(), Value);
    t.deepEqual(await query.toArray(), ROWS);
    t.deepEqual(await query.join(query, { on: 'v' }).orderBy('v').toArray(), ROWS);
  });
}

for (const [name, make] of Object.entries({
  'an iterator': () => ROWS.values(),
  'a generator object': () => generate(3, (v) => ({ v })),
  'an async generator object': () => slowly(ROWS),
  'an object stream': () => Readable.from(ROWS),
})) {
  test(`${name} is read once, and a second run throws`, async (t) => {
    const query = (await openDb(t)).from(make(), Value);
    t.deepEqual(await query.toArray(), ROWS);
    await t.throwsAsync(query.toArray(), { message: /once|already/ });
    await t.throwsAsync(query.limit(1).count(), { message: /once|already/ });
  });
}

test('nothing is read until the query runs, not even for its schema', async (t) => {
  let calls = 0;
  function rows() {
    calls++;
    return ROWS;
  }
  const query = (await openDb(t)).from(rows, Value).orderBy('v');
  await query.schema();
  t.is(calls, 0);
  await query.toArray();
  t.is(calls, 1);
});

test('a limit ends an endless source and closes its iterator', async (t) => {
  const db = await openDb(t);
  let closed = false;
  function* endless() {
    try {
      for (let v = 0; ; v++) yield { v };
    } finally {
      closed = true;
    }
  }
  t.deepEqual(await valuesOf(db.from(endless, Value).offset(5).limit(2)), [5, 6]);
  t.true(closed);
  assertReleased(t, db);
});

test('a source is read no further ahead of its consumer than the budget allows', async (t) => {
  const db = await openDb(t);
  let [taken, seen, furthestAhead] = [0, 0, 0];
  const rows = endlessWideRows((i) => (taken = i));
  for await (const batch of db.from(rows, Wide).batches()) {
    seen += batch.length;
    await setImmediate();
    furthestAhead = Math.max(furthestAhead, taken - seen);
    if (seen > 60_000) break;
  }
  t.true(furthestAhead < 16 * 1024, `${furthestAhead} rows of 1 KiB were in flight`);
});

test('a bad value at row 50,000 of a stream rejects the iterator', async (t) => {
  const db = await openDb(t);
  const stream = Readable.from(generate(60_000, (i) => ({ v: i === 49_999 ? 'bad' : i })));
  const seen = [];
  const error = await t.throwsAsync(async () => {
    for await (const row of db.from(stream, Value)) seen.push(row.v);
  });
  t.like(error, { code: 'BAD_INPUT', row: 50_000, column: 'v' });
  t.true(seen.length < 50_000 && seen.every((v, i) => v === i));
  t.true(stream.destroyed);
  await assertRecovered(t, db);
});

test("a source's own error comes back as it is", async (t) => {
  const db = await openDb(t);
  const failure = new Error('the source broke');
  const rows = endlessWideRows((i) => {
    if (i === 30_000) throw failure;
  });
  await t.throwsAsync(db.from(rows, Wide).orderBy('id').toArray(), { is: failure });
  await assertRecovered(t, db);
});

test('from refuses what is not rows, or not a schema', async (t) => {
  const db = await openDb(t);
  t.throws(() => db.from(5, Value), { instanceOf: TypeError });
  t.throws(() => db.from(ROWS), { instanceOf: TypeError });
  t.throws(() => db.from(ROWS, { price: 'int' }), { instanceOf: TypeError, message: /price/ });
});
