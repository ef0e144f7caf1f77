// Every type, as a key and as a payload, on its way to disk and back.

import test from 'ava';
import fc from 'fast-check';
import { count, desc, types } from 'spillway';
import { assertRows, assertRowsInAnyOrder } from './support/compare.js';
import { paddedText, scramble, times } from './support/data.js';
import { assertSpilled, openDb } from './support/database.js';
import * as oracle from './support/oracle.js';
import { SCALARS } from './support/scalars.js';

/** Padding makes few rows enough to spill; each padding is shared by two rows, far apart. */
function paddedTable({ type, ascending, arbitrary }) {
  const values = [null, ...ascending, ...fc.sample(arbitrary, { seed: 1, numRuns: 200 })];
  const value = (n) => values[scramble(n) % values.length];
  const rows = times(10_000, (i) => ({
    key: value(i % 5000),
    payload: value(i + 5000),
    padding: paddedText(i % 5000, 4000),
  }));
  const schema = { key: type.nullable(), payload: type.nullable(), padding: types.string() };
  return { schema, rows };
}

for (const [kind, scalar] of Object.entries(SCALARS)) {
  async function spilled(t, table, steps) {
    const db = await openDb(t);
    const rows = await steps(db.from(table.rows, table.schema)).toArray();
    assertSpilled(t, db);
    return rows;
  }

  test.serial(`${kind} through a spilled sort`, async (t) => {
    const table = paddedTable(scalar);
    const rows = await spilled(t, table, (query) => query.orderBy(desc('key')));
    assertRows(t, rows, oracle.sort(table.rows, [{ column: 'key', descending: true, kind }]));
  });

  test.serial(`${kind} through a spilled join`, async (t) => {
    const table = paddedTable(scalar);
    const options = { on: { key: 'key', padding: 'padding' }, kind: 'full', suffix: '2' };
    const rows = await spilled(t, table, (query) => query.join(query, options));
    assertRowsInAnyOrder(t, rows, oracle.join(table, table, options));
  });

  test.serial(`${kind} through a spilled group`, async (t) => {
    const table = paddedTable(scalar);
    const rows = await spilled(t, table, (query) =>
      query
        .groupBy('key', 'padding')
        .aggregate((r) => ({ n: count(), min: r.payload.min(), max: r.payload.max() })),
    );
    const expected = oracle.group(table.rows, ['key', 'padding'], (members) => ({
      n: members.length,
      min: oracle.aggregate('min', members, 'payload', kind),
      max: oracle.aggregate('max', members, 'payload', kind),
    }));
    assertRowsInAnyOrder(t, rows, expected);
  });
}
