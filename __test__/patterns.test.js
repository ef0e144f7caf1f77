import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { fromValues, openDb, valuesOf } from './support/database.js';

const strings = (db, texts) => fromValues(db, texts, types.string().nullable());

const matching = (db, texts, pattern) =>
  valuesOf(strings(db, texts).select((r) => ({ v: r.v.matches(pattern) })));

const ATOMS = String.raw`a b K k s é É ß 1 - # & ~ . \. \d \D \w \W \s \S \n \t \0 \x41 \u00e9 \cJ \/
  [ab] [^a] [a-z] [^\W\d] [\s\S] [] [^] [\b] [[] [a&&b] [\]-] [\d-] \p{L} \P{Ll} \u{61} { } ] \-`;

const { source: arbitrarySource } = fc.letrec((tie) => {
  const inner = fc.oneof({ maxDepth: 2 }, fc.constant('a'), tie('source'));
  const atom = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom(' ', ...ATOMS.split(/\s+/)) },
    { weight: 1, arbitrary: inner.map((source) => `(?:${source})`) },
  );
  const quantifier = fc.constantFrom('', '', '', '*', '+', '?', '+?', '{2}', '{1,}', '{0,2}?');
  const term = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(atom, quantifier).map((parts) => parts.join('')) },
    { weight: 1, arbitrary: fc.constantFrom('^', '$', '\\b', '\\B', '|') },
  );
  return { source: fc.array(term, { maxLength: 4 }).map((terms) => terms.join('')) };
});

function compile([source, flags]) {
  try {
    return new RegExp(source, flags);
  } catch {
    return null;
  }
}

const arbitraryRegExp = fc
  .tuple(arbitrarySource, fc.constantFrom('', 'i', 'm', 's', 'u', 'iu', 'v', 'y', 'gms'))
  // The oracle is wrong here: in Node 20, `/^[^]{2}$/v` does not match 'ab'.
  .filter(([source, flags]) => !(flags === 'v' && source.includes('[^]')))
  .map(compile)
  .filter(Boolean);

const character = fc.constantFrom(...'aaabAKkséÉß1٣_-#&~.[]{}/ \n\t\0\b\u00a0\u0085\ufeff');
const TEXTS = fc.sample(fc.string({ unit: character, maxLength: 5 }), { seed: 1, numRuns: 300 });

test('any pattern matches what it does in JavaScript', async (t) => {
  const db = await openDb(t);
  const agrees = async (regExp) => {
    const found = await matching(db, TEXTS, regExp);
    const wrong = TEXTS.filter((text, at) => found[at] !== text.search(regExp) >= 0);
    if (wrong.length > 0) throw new Error(`${regExp} is wrong about ${JSON.stringify(wrong)}`);
  };
  await assertProperty(t, arbitraryRegExp, agrees, 1500);
});

const EMPTY_LOOP = /repeated group/;

async function assertSplits(db, regExp) {
  const parts = await valuesOf(strings(db, TEXTS).select((r) => ({ v: r.v.split(regExp) })));
  assert.deepEqual(
    parts,
    TEXTS.map((text) => text.split(regExp)),
  );
}

test('any pattern that split takes splits as it does in JavaScript', async (t) => {
  const db = await openDb(t);
  let refused = 0;
  const agrees = async (regExp) => {
    try {
      await assertSplits(db, regExp);
    } catch (error) {
      if (!(error instanceof TypeError && EMPTY_LOOP.test(error.message))) throw error;
      refused++;
    }
  };
  await assertProperty(t, arbitraryRegExp, agrees, 1500);
  t.true(refused < 1500 / 20, `${refused} were refused`);
});

test('split refuses a loop whose match would have another length in JavaScript', async (t) => {
  const db = await openDb(t);
  for (const regExp of [/(?: {0,2}?)+/, /(?:|a)*/, /(?:\b|a)?/, /k(?:(?:a*?)b?){1,3}/]) {
    await t.throwsAsync(assertSplits(db, regExp), { instanceOf: TypeError, message: EMPTY_LOOP });
    await t.notThrowsAsync(matching(db, TEXTS, regExp));
  }
  for (const regExp of [/(?:a*b?)+/, /(?:a|b)*/, /(?:a*?b)+/, /(?:|a){2}/, /(?:|a)b+/]) {
    await t.notThrowsAsync(assertSplits(db, regExp));
  }
});

/** A pattern, texts that it matches, and texts that it does not. */
const CASES = [
  [/^.$/, ['😀', 'é'], ['\r', '\u2028', '😀😀']],
  [/^😀{2}$/, ['😀😀'], ['😀']],
  [/^[😀😂]$/u, ['😂'], ['😁']],
  [/^\ud83d\ude00$/, ['😀'], ['😁']],
  [/[\u0080-\uffff]/, ['é', '😀'], ['a']],
  [/^\p{Lu}$/u, ['É', '𐐀'], ['é', '𐐨']],
  [/^𐐀$/iu, ['𐐀', '𐐨'], ['𐐁']],
  [/k/i, ['K'], ['\u212a']],
  [/k/iu, ['K', '\u212a'], ['x']],
  [/^b$/m, ['a\nb', 'a\r\nb\r\nc', 'b\rc'], ['ab']],
  [/^(?<year>\d{4})-(\d\d)$/, ['2031-03'], ['٢٠٣١-03']],
  [new RegExp('[\\p{L}--[a-z]]', 'v'), ['é'], ['e', '1']],
  ['^\\p{L}+$', ['été'], ['p{L}']],
  ['a\\-b', ['a-b'], ['ab']],
  ['', ['', 'a'], []],
  [/^(a+)+$/, ['aaa'], [`${'a'.repeat(100_000)}!`]],
];
for (const [pattern, matched, unmatched] of CASES) {
  test(`matches(${pattern})`, async (t) => {
    const found = await matching(await openDb(t), [...matched, ...unmatched, null], pattern);
    t.deepEqual(found, [...matched.map(() => true), ...unmatched.map(() => false), null]);
  });
}

const REFUSED = [
  [TypeError, /lookahead/, /a(?=b)/],
  [TypeError, /lookbehind/, /(?<!a)b/],
  [TypeError, /backreference/, /(a)\1/],
  [TypeError, /backreference/, /(?<x>a)\k<x>/],
  [TypeError, /half of a surrogate pair/, /[\ud800-\udbff]/],
  [TypeError, /class of strings/, new RegExp('[\\q{ab}]', 'v')],
  [TypeError, /not valid.*Unterminated group/, '(a'],
  [TypeError, /a RegExp or a string, not 1/, 1],
  [RangeError, /too large/, /(?:a{1000}){1000}/],
  [RangeError, /too complex/, `${'(?:a'.repeat(300)}${')*'.repeat(300)}`],
];
for (const [instanceOf, message, pattern] of REFUSED) {
  test(`matches(${String(pattern).slice(0, 30)}) throws at the call`, async (t) => {
    const rows = strings(await openDb(t), []);
    t.throws(() => rows.where((r) => r.v.matches(pattern)), { instanceOf, message });
  });
}
