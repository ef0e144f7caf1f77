import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { lit, types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { newFileOfLines } from './support/csv.js';
import { generate, MiB, times } from './support/data.js';
import {
  assertRecovered,
  assertWithinBudget,
  fromValues,
  openDb,
  valuesOf,
} from './support/database.js';

const textOf = (characters, maxLength) =>
  fc.string({ unit: fc.constantFrom(...characters), maxLength, size: 'max' });

const ASCII = 'aAb, \t\v\0\x01';
const AWKWARD = `${ASCII}éßŉİΐΣσ'\u0301ʰǅ𐐀😀\u0085\u00a0\u200b\u2028\ufeff`;

const Strings = {
  s: types.string().nullable(),
  part: types.string().nullable(),
  from: types.int().nullable(),
  to: types.int32(),
};

// A batch that is all ASCII takes other paths than one that is not.
const arbitraryRows = fc.constantFrom('ab', ASCII, AWKWARD).chain((characters) => {
  const row = fc.record({
    s: fc.option(fc.oneof(textOf(characters, 8), textOf(characters, 100))),
    part: fc.option(textOf(characters, 2)),
    from: fc.option(fc.integer({ min: -9, max: 9 })),
    to: fc.integer({ min: -9, max: 9 }),
  });
  return fc.array(row, { minLength: 1, maxLength: 40, size: 'max' });
});

const slice = (text, ...positions) => [...text].slice(...positions).join('');

/** `columns` are those that `expected` takes, and whose nulls make the result null. */
const agrees = test.macro({
  title: (_, __, expression) => `${expression} agrees with JavaScript`,
  async exec(t, columns, expression, expected) {
    const db = await openDb(t);
    await assertProperty(t, arbitraryRows, async (rows) => {
      const values = await valuesOf(db.from(rows, Strings).select((r) => ({ v: expression(r) })));
      const operands = rows.map((row) => columns.map((column) => row[column]));
      assert.deepEqual(
        values,
        operands.map((row) => (row.includes(null) ? null : expected(...row))),
      );
    });
  },
});

const CASES = [
  [['s'], (r) => r.s.lower(), (s) => s.toLowerCase()],
  [['s'], (r) => r.s.upper(), (s) => s.toUpperCase()],
  [['s'], (r) => r.s.trim(), (s) => s.trim()],
  [['s'], (r) => r.s.length(), (s) => [...s].length],
  [['s'], (r) => r.s.slice(2), (s) => slice(s, 2)],
  [['s'], (r) => r.s.slice(-0, Infinity), (s) => s],
  [['s'], (r) => r.s.slice(-Infinity, -1), (s) => slice(s, 0, -1)],
  [['s', 'from', 'to'], (r) => r.s.slice(r.from, r.to), slice],
  [['s'], (r) => r.s.concat(), (s) => s],
  [['s', 'part'], (r) => r.s.concat('–', r.part).concat(r.s), (s, part) => `${s}–${part}${s}`],
  [['s'], (r) => r.s.trim().slice(1, 5).upper(), (s) => slice(s.trim(), 1, 5).toUpperCase()],
  [['s', 'part'], (r) => r.s.includes(r.part), (s, part) => s.includes(part)],
  [['s', 'part'], (r) => r.s.startsWith(r.part), (s, part) => s.startsWith(part)],
  [['s', 'part'], (r) => r.s.endsWith(r.part), (s, part) => s.endsWith(part)],
  [['s'], (r) => r.s.includes('ab'), (s) => s.includes('ab')],
  [['s'], (r) => r.s.includes(''), () => true],
  [['s'], (r) => r.s.slice(1, -1).includes('aa'), (s) => slice(s, 1, -1).includes('aa')],
  [['s'], (r) => r.s.startsWith(r.s.slice(0, 40)), () => true],
  [['s'], (r) => r.s.endsWith('😀'), (s) => s.endsWith('😀')],
  [['s'], (r) => r.s.split(','), (s) => s.split(',')],
  [['s'], (r) => r.s.split('\0'), (s) => s.split('\0')],
  [['s'], (r) => r.s.split('aa'), (s) => s.split('aa')],
  [['s'], (r) => r.s.split(''), (s) => [...s]],
  [['s'], (r) => r.s.split(/\s+/), (s) => s.split(/\s+/)],
  [['s'], (r) => r.s.split(/a*/), (s) => s.split(/a*/u)],
  [['s', 'part'], (r) => r.s.split(r.part), (s, part) => (part ? s.split(part) : [...s])],
  [['part'], (r) => lit('ab,é').includes(r.part), (part) => 'ab,é'.includes(part)],
];
for (const [columns, expression, expected] of CASES) test(agrees, columns, expression, expected);

test('split and explode give each word of each line', async (t) => {
  const db = await openDb(t);
  await assertProperty(t, arbitraryRows, async (rows) => {
    const lists = db.from(rows, Strings).select((r) => ({ v: r.s.split(' '), to: r.to }));
    const words = rows.flatMap(({ s, to }) => (s?.split(' ') ?? []).map((v) => ({ v, to })));
    assert.deepEqual(await lists.explode('v').toArray(), words);
  });
});

test('every character has the cases and the white space that JavaScript gives it', async (t) => {
  // Node's Unicode may be older than the engine's, and then lacks the other case of some letters.
  const isKnown = (text) => /^\p{Assigned}*$/u.test(text);
  const all = times(0x20000, (code) => String.fromCodePoint(code));
  const texts = all.filter((character) => character.isWellFormed() && isKnown(character));
  const query = fromValues(await openDb(t), texts, types.string()).select((r) => ({
    lower: r.v.lower(),
    upper: r.v.upper(),
    trimmed: r.v.trim(),
  }));
  const wrong = (await query.toArray()).filter(
    ({ lower, upper, trimmed }, at) =>
      (isKnown(lower) && lower !== texts[at].toLowerCase()) ||
      (isKnown(upper) && upper !== texts[at].toUpperCase()) ||
      trimmed !== texts[at].trim(),
  );
  t.deepEqual(wrong, []);
});

test('a search finds nothing in the cells beside its own, in any order of rows', async (t) => {
  const cell = (i) => ['nee', 'dle', 'a needle', '', 'needle', 'x'][(i * i) % 7] ?? 'e';
  const file = newFileOfLines('id,s,other', 30_000, (i) => `${i},${cell(i)},needle`);
  const schema = { id: types.int(), s: types.string() };
  const rows = (await openDb(t)).csv(file, { schema });
  const expected = times(30_000, (i) => i).filter((i) => cell(i).includes('needle'));
  const found = (query) =>
    valuesOf(
      query.where((r) => r.s.includes('needle')),
      'id',
    );
  t.deepEqual(await found(rows), expected);
  t.is((await found(rows.orderBy('s').limit(30_000))).length, expected.length);
  t.deepEqual(
    await valuesOf(
      rows.where((r) => r.s.includes(',')),
      'id',
    ),
    [],
  );
});

const GROWING = {
  'a long literal': [(rows) => rows.derive((r) => ({ v: r.v.concat('.'.repeat(4095)) })), 4096],
  doubling: [
    (rows) => times(12, () => 0).reduce((q) => q.derive((r) => ({ v: r.v.concat(r.v) })), rows),
    4096,
  ],
  'a filter': [(rows) => rows.where((r) => r.v.concat('.'.repeat(4095)).upper().ne('')), 1],
};
for (const [name, [grow, length]] of Object.entries(GROWING)) {
  test(`text that grows by ${name} stays within the budget`, async (t) => {
    const db = await openDb(t);
    const file = newFileOfLines('v', 50_000, () => 'a');
    const grown = grow(db.csv(file, { schema: { v: types.string() } }));
    const total = await grown.aggregate((r) => ({ v: r.v.length().sum() })).first();
    t.deepEqual(total, { v: 50_000 * length });
    assertWithinBudget(t, db);
  });
}

test('a string that outgrows the budget is a LIMIT', async (t) => {
  const db = await openDb(t);
  const rows = db.from(() => generate(3, () => ({ v: 'a'.repeat(MiB) })), { v: types.string() });
  const repeated = (copies) =>
    rows.select((r) => ({ v: r.v.concat(...times(copies - 1, () => r.v)) }));
  t.is((await repeated(3).orderBy('v').first()).v.length, 3 * MiB);
  for (const copies of [5, 40]) {
    await t.throwsAsync(repeated(copies).orderBy('v').toArray(), { code: 'LIMIT', message: /MiB/ });
  }
  await assertRecovered(t, db);
});

const MISTAKES = [
  [TypeError, /lower needs a string, not column "to" \(int32\)/, (r) => r.to.lower()],
  [TypeError, /concat needs a string, not column "from"/, (r) => r.s.concat(r.from)],
  [TypeError, /startsWith needs a string, not 1/, (r) => r.s.startsWith(1)],
  [TypeError, /slice needs whole numbers, not column "part"/, (r) => r.s.slice(r.part)],
  [TypeError, /an operand of includes/, (r) => r.s.includes(/a/)],
  [TypeError, /capturing group/, (r) => r.s.split(/(,)/)],
  [TypeError, /an operand of slice/, (r) => r.s.slice()],
  [TypeError, /did not use it/, (r) => both(r.s.includes('a'), r.s.endsWith('b'))],
  [RangeError, /whole number, not 1.5/, (r) => r.s.slice(1.5)],
  [RangeError, /whole number, not NaN/, (r) => r.s.slice(0, NaN)],
];
const both = (a, b) => a && b;

for (const [instanceOf, message, expression] of MISTAKES) {
  test(`${expression} throws at the call`, async (t) => {
    const rows = (await openDb(t)).from([], Strings);
    t.throws(() => rows.select((r) => ({ v: expression(r) })), { instanceOf, message });
  });
}
