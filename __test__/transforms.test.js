// Filters and computed columns, over batches of many small rows.

import test from 'ava';
import { count, types, when } from 'spillway';
import { csvOf } from './support/csv.js';
import { times } from './support/data.js';
import { fromValues, openDb, valuesOf } from './support/database.js';
import { newPath } from './support/files.js';

const ROWS = 40_000;
const ones = (db, rows = ROWS) => csvOf(db, `v\n${'1\n'.repeat(rows)}`);

for (const [name, step] of [
  ['adds', (query, i) => query.derive((r) => ({ [`d${i}`]: r.v.add(i) }))],
  ['replaces', (query) => query.derive((r) => ({ v: r.v.add(1) })).where((r) => r.v.gt(0))],
]) {
  test(`a long chain that ${name} columns fits the smallest budget`, async (t) => {
    let query = ones(await openDb(t));
    for (let i = 0; i < 300; i++) query = step(query, i);
    t.like(await query.writeCsv(newPath()), { rows: ROWS });
  });
}

test('a long literal is not copied for each row', async (t) => {
  const choose = (r) => when(r.v.gt(0), 'x'.repeat(2000), 'y');
  const query = ones(await openDb(t));
  const groups = query.derive((r) => ({ s: choose(r) })).groupBy('s');
  t.deepEqual(await valuesOf(groups.aggregate(() => ({ v: count() }))), [ROWS]);
  t.is(await query.where((r) => choose(r).ne('y')).count(), ROWS);
});

test('long text that a join repeats is not copied all at once', async (t) => {
  const db = await openDb(t);
  const long = db.from([{ v: 1, s: 'x'.repeat(20_000) }], { v: types.int(), s: types.string() });
  const chosen = long
    .join(ones(db, 5000), { on: 'v' })
    .derive((r) => ({ u: when(r.v.gt(0), r.s, '') }));
  t.is(await chosen.where((r) => r.u.cast(types.bytes()).isNotNull()).count(), 5000);
});

test('a guard holds in an `and` of any length, and when it is null', async (t) => {
  const query = fromValues(await openDb(t), ['x', 'y', '5'], types.string());
  const guarded = query.where((r) =>
    when(r.v.eq('y'), null, true).and(...times(20, () => r.v.ne('x')), r.v.cast(types.int()).gt(1)),
  );
  t.deepEqual(await valuesOf(guarded), ['5']);
});

test('a fault in a later row does not fail a limit that is met before it', async (t) => {
  const query = csvOf(await openDb(t), 'v\n0\n5\nx\n6\ny\n');
  const number = (r) => r.v.cast(types.int());
  const computed = query.select((r) => ({ v: number(r) })).where((r) => r.v.gt(1));
  const screened = query.where((r) => number(r).gt(1));
  t.deepEqual(await computed.first(), { v: 5 });
  t.deepEqual(await screened.first(), { v: '5' });
  await t.throwsAsync(computed.limit(2).toArray(), { message: /"x"/ });
  await t.throwsAsync(screened.limit(2).toArray(), { message: /line 4.*"x"/ });
});
