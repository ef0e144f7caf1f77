// Steps that cannot work are refused, naming their columns, before any row is read.

import test from 'ava';
import { types } from 'spillway';
import { csvOf } from './support/csv.js';
import { assertRecovered, openDb } from './support/database.js';
import { JOIN_ALGORITHMS } from './support/oracle.js';
import { assertWrongUse } from './support/store.js';

const Person = { id: types.int(), name: types.string() };
const Visit = { who: types.int(), day: types.date() };

const later = (l, r) => l.id.gt(r.who);

const MISTAKES = [
  ...JOIN_ALGORITHMS.map((using) => [
    /name.*who/s,
    ({ people, table }) => people.join(table, { on: { name: 'who' }, using }),
    `, using ${using},`,
  ]),
  [/id.*day/s, ({ people, visits }) => people.join(visits, { on: (l, r) => l.id.eq(r.day) })],
  [/name.*who/s, ({ people, visits }) => people.join(visits, { on: (l, r) => l.name.lt(r.who) })],
  [/who/, ({ people, visits }) => people.join(visits, { on: (l, r) => l.who.eq(r.who) })],
  [/boolean|condition/, ({ people, visits }) => people.join(visits, { on: (l) => l.id })],
  [/aggregate/, ({ people, visits }) => people.join(visits, { on: (l) => l.id.sum().gt(1) })],
  [/equal/, ({ people, visits }) => people.join(visits, { on: later, using: 'hash' })],
  [/equal/, ({ people, visits }) => people.join(visits, { on: later, using: 'sort-merge' })],
  [/equal/, ({ people, table }) => people.join(table, { on: later, using: 'index' })],
  [/table/, ({ people, visits }) => people.join(visits, { on: { id: 'who' }, using: 'index' })],
  [/index/, ({ visits, table }) => visits.join(table, { on: 'day', kind: 'semi', using: 'index' })],
  [/using/, ({ people, visits }) => people.join(visits, { on: later, using: 'loop' })],
  [
    /blockPages/,
    ({ people, visits }) => people.join(visits, { on: later, using: 'nested-loop', blockPages: 2 }),
  ],
  [
    /blockPages/,
    ({ people, visits }) =>
      people.join(visits, { on: later, using: 'block-nested-loop', blockPages: 0 }),
  ],
  [/name/, ({ people }) => people.concat(people.omit('name'))],
  [/name/, ({ people }) => people.omit('name').concat(people)],
  [/name/, ({ people }) => people.concat(people.derive((r) => ({ name: r.id })))],
  [/name/, ({ db, people }) => db.merge([people, people.omit('name')], 'id')],
  [/nmae/, ({ db, people }) => db.merge([people, people], 'nmae')],
  [/merge/, ({ db, people }) => db.merge([], 'id').concat(people)],
  [/nmae/, ({ people }) => people.distinctBy('nmae')],
  [/keep/, ({ people }) => people.distinctBy('name', { keep: 'any' })],
  [/nmae/, ({ people }) => people.groupBy('id').top(1, 'nmae')],
  [/top/, ({ people }) => people.groupBy('id').top(-1, 'name')],
  [/name/, ({ people }) => people.explode('name')],
  [/name/, ({ people }) => people.aggregate((r) => ({ m: r.name.median() }))],
  [/name/, ({ people }) => people.aggregate((r) => ({ v: r.name.variance() }))],
  [/name/, ({ people }) => people.aggregate((r) => ({ c: r.id.corr(r.name) }))],
  [/quantile/, ({ people }) => people.aggregate((r) => ({ q: r.id.quantile(1.5) }))],
];

for (const [message, mistake, variant = ''] of MISTAKES) {
  const name = String(mistake)
    .replace(/^.*?=>/, '')
    .replace(/\s+/g, ' ')
    .trim();
  test(`${name}${variant} is refused`, async (t) => {
    const db = await openDb(t);
    const unread = (schema) => db.from(() => t.fail('a source was read'), schema);
    const table = await db.table('visits', Visit, { key: 'who' });
    const inputs = { db, table, people: unread(Person), visits: unread(Visit) };
    await assertWrongUse(t, () => mistake(inputs).toArray(), message);
    t.is(db.stats().activeQueries, 0);
  });
}

test('keys that are inferred not to match fail before the other side is read', async (t) => {
  const db = await openDb(t);
  const visits = db.from(() => t.fail('a source was read'), Visit);
  const people = csvOf(db, 'id,name\n1,Ada\n');
  for (const on of [{ name: 'who' }, (l, r) => l.name.gt(r.who)]) {
    await assertWrongUse(t, () => people.join(visits, { on }).toArray(), /name.*who/s);
  }
  await assertRecovered(t, db);
});
