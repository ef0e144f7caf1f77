// A JavaScript operator on an expression would silently build the wrong query.

import test from 'ava';
import { types } from 'spillway';
import { openDb, valuesOf } from './support/database.js';

async function numbers(t) {
  const rows = [1, 2, 3].map((a) => ({ a, b: a === 2 ? null : a * 10 }));
  return (await openDb(t)).from(rows, { a: types.int(), b: types.int().nullable() });
}

const MISUSES = [
  ['gt', (q) => q.where((r) => r.a > 1)],
  ['lte', (q) => q.where((r) => r.a <= r.b)],
  ['eq', (q) => q.where((r) => r.a === 1)],
  ['ne', (q) => q.where((r) => r.a !== 1)],
  ['eq', (q) => q.select((r) => ({ same: r.a === r.b }))],
  ['add', (q) => q.derive((r) => ({ c: r.a + 1 }))],
  ['mul', (q) => q.derive((r) => ({ c: r.a * r.b }))],
  ['div', (q) => q.aggregate((r) => ({ c: r.a.sum() / 2 }))],
  ['and', (q) => q.where((r) => r.a.gt(1) && r.b.gt(1))],
  ['or', (q) => q.where((r) => r.a.gt(1) || r.b.gt(1))],
  ['or', (q) => q.where(({ a, b }) => a.gt(1) || b.gt(1))],
  ['or', (q) => q.where((r) => r.a.gt(0).and(r.a.eq(1) || r.a.eq(2)))],
  ['not', (q) => q.where((r) => !r.a.gt(1))],
  ['not', (q) => q.derive((r) => ({ small: !r.a.gt(1) }))],
  ['coalesce', (q) => q.derive((r) => ({ c: r.b ?? 0 }))],
  ['when', (q) => q.derive((r) => ({ c: r.a.gt(1) ? r.a : r.b }))],
  ['eq', (q) => q.join(q, { on: (l, r) => l.a === r.a, suffix: '2' })],
  ['lt', (q) => q.join(q, { on: (l, r) => l.a < r.a, suffix: '2' })],
  ['and', (q) => q.join(q, { on: (l, r) => r.a.gt(1) && l.a.eq(r.a), suffix: '2' })],
  ['or', (q) => q.join(q, { on: (l, r) => r.b.isNull() || l.a.eq(r.a), suffix: '2' })],
  ['coalesce', (q) => q.join(q, { on: (l, { b }) => l.a.eq(b ?? 0), suffix: '2' })],
  [
    'or',
    (q) =>
      q.where(function (r) {
        const large = r.a.gt(1);
        return large || r.b.isNull();
      }),
  ],
];

for (const [method, misuse] of MISUSES) {
  test(`${String(misuse).replace(/\s+/g, ' ')} throws, showing ${method}`, async (t) => {
    const query = await numbers(t);
    t.throws(() => misuse(query), { instanceOf: TypeError, message: new RegExp(`${method}\\(`) });
  });
}

test('a callback that was refused once is refused again', async (t) => {
  const query = await numbers(t);
  const either = (r) => r.a.eq(1) || r.a.eq(2);
  t.throws(() => query.where(either), { instanceOf: TypeError });
  t.throws(() => query.where(either), { instanceOf: TypeError });
});

const settings = { least: undefined, strict: true, r: { a: 0 } };

const FAIR_USES = [
  (r) => r.a.gt(settings.least ?? 1),
  (r) => r.a.gt(settings.least || 1),
  (r) => r.a.gt(settings.r.a || 1),
  (r) => r.a.gt(settings.strict && 3 - 2),
  (r) => (settings.strict ? r.a.gt(1) : r.a.gte(1)),
  (r) => (!settings.strict ? r.a.gte(1) : r.a.gt(1)),
  (r) => settings.strict && r.a.gt(1),
  (r) => settings.least ?? r.a.gt(1),
  (r, least = 1) => r.a.gt(least || 0),
  (r) => r.a.in([0, 2, 3].filter((r) => r > 1 || !settings.strict)),
  (r) => r.a.gt(1).and(r.a.cast(types.string()).ne('r.a || !r.b ? 1 : 2')),
];

for (const condition of FAIR_USES) {
  test(`${condition} is fine`, async (t) => {
    t.deepEqual(await valuesOf((await numbers(t)).where(condition), 'a'), [2, 3]);
  });
}
