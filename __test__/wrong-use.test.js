// Mistakes in a program, which are reported at the call that makes them.

import test from 'ava';
import { asc, count, types } from 'spillway';
import { openDb } from './support/database.js';
import { filesBeside, newPath } from './support/files.js';

const Item = { id: types.int(), name: types.string() };
const items = (db) => db.from([{ id: 1, name: 'x' }], Item);

function assertWrongUse(t, error) {
  t.true(error instanceof TypeError || error instanceof RangeError, error.stack);
}

const MISTAKES = [
  [/nmae/, (q) => q.where((r) => r.nmae.eq('x'))],
  [/nmae/, (q) => q.select('nmae')],
  [/nmae/, (q) => q.omit('nmae')],
  [/nmae/, (q) => q.rename({ nmae: 'title' })],
  [/nmae/, (q) => q.orderBy('nmae')],
  [/nmae/, (q) => q.groupBy('nmae').aggregate(() => ({ n: count() }))],
  [/nmae/, (q) => q.join(q, { on: { id: 'nmae' }, kind: 'semi' })],
  [/name/, (q) => q.select('id').orderBy('name')],
  [/name/, (q) => q.select('name', 'name')],
  [/name/, (q) => q.rename({ id: 'name' })],
  [/name/, (q) => q.where((r) => r.name.gt(1))],
  [/name/, (q) => q.derive((r) => ({ twice: r.name.mul(2) }))],
  [/name/, (q) => q.aggregate((r) => ({ total: r.name.sum() }))],
  [/name/, (q) => q.groupBy('id').aggregate((r) => ({ bare: r.name }))],
  [/name/, (q) => q.join(q, { on: { id: 'name' }, kind: 'semi' })],
  [/suffix/, (q) => q.join(q, { on: 'id' })],
  [/boolean|condition/, (q) => q.where((r) => r.id)],
  [/aggregate/, (q) => q.where((r) => r.id.sum().gt(1))],
  [/aggregate/, (q) => q.aggregate((r) => ({ twice: r.id.sum().sum() }))],
  [/isNull|\bis\b/, (q) => q.where((r) => r.id.eq(null))],
  [/limit/, (q) => q.limit(-1)],
  [/limit/, (q) => q.limit(1.5)],
  [/offset/, (q) => q.offset('2')],
  [/nulls/, (q) => q.orderBy(asc('id', { nulls: 'middle' }))],
  [/kind/, (q) => q.join(q, { on: 'id', kind: 'outer' })],
  [/knid/, (q) => q.join(q, { on: 'id', knid: 'semi' })],
  [/\bon\b/, (q) => q.join(q, { on: [], kind: 'semi' })],
  [/delimeter/, (q, db) => db.csv('input.csv', { delimeter: ';' })],
  [/delimiter/, (q, db) => db.csv('input.csv', { delimiter: '"' })],
  [/delimiter/, (q, db) => db.csv('input.csv', { delimiter: '' })],
  [/skip/, (q, db) => db.csv('input.csv', { skip: -1 })],
  [/header/, (q, db) => db.csv('input.csv', { header: 'yes' })],
  [/precision/, () => types.decimal(0, 0)],
  [/scale/, () => types.decimal(4, 5)],
  [/unit/, () => types.timestamp('s')],
];

for (const [message, mistake] of MISTAKES) {
  test(`${mistake} throws`, async (t) => {
    const db = await openDb(t);
    const error = t.throws(() => mistake(items(db), db), { message });
    assertWrongUse(t, error);
  });
}

test('an unknown option of a result is named, and nothing is written', async (t) => {
  const query = items(await openDb(t));
  const path = newPath();
  for (const [message, run] of [
    [/headers/, () => query.writeCsv(path, { headers: false })],
    [/singal/, () => query.toArray({ singal: AbortSignal.abort() })],
    [/onProgress/, () => query.count({ onProgress: 5 })],
  ]) {
    assertWrongUse(t, await t.throwsAsync(async () => run(), { message }));
  }
  t.deepEqual(filesBeside(path), []);
});

test("a callback's own error comes back as it is", async (t) => {
  const query = items(await openDb(t));
  const failure = new Error('the callback broke');
  const fail = () => {
    throw failure;
  };
  t.throws(() => query.where(fail), { is: failure });
});
