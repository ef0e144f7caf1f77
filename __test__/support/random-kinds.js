// The kinds of column in random plans: every scalar, `list<kind>`, a tuple and a struct.

import { types } from 'spillway';
import { nthValue } from './random-rows.js';
import { SCALARS } from './scalars.js';

// Numbers are small, so that nothing overflows, and binary fractions, so that sums are exact.
export const NUMBERS = {
  int32: [-7, -1, 0, 1, 2, 3, 100],
  int: [-1000, -1, 0, 1, 2, 3, 65_536],
  bigint: [-5n, 0n, 1n, 2n, 2n ** 33n],
  float32: [-1.5, 0, 0.25, 1, 3],
  float: [-2.5, -0, 0, 0.5, 1, 3, 1024.25, Infinity, NaN],
};

const RECORDS = {
  tuple: {
    type: () => types.tuple(types.string(), types.int32().nullable()),
    values: [
      ['', 1],
      ['a', -1],
      ['a', 0],
      ['a', null],
      ['a\0', -1],
    ],
    nth: (n) => [`t${n % 7}`, n],
  },
  struct: {
    type: () => types.struct({ x: types.float().nullable(), tags: types.list(types.string()) }),
    values: [
      { x: -1, tags: ['b'] },
      { x: -0, tags: [] },
      { x: 0, tags: [] },
      { x: 0, tags: [''] },
      { x: NaN, tags: ['a', 'b'] },
      { x: null, tags: ['a'] },
    ],
    nth: (n) => ({ x: n % 7, tags: [`t${n}`] }),
  },
};

export const listOf = (kind) => `list<${kind}>`;

/** The kind of a list's elements, or `undefined` for any other kind. */
export const elementOf = (kind) => /^list<(.*)>$/.exec(kind)?.[1];

export function randomKind(random) {
  if (random.oneIn(10)) return listOf(randomKind(random));
  return random.pick(Object.keys(random.oneIn(12) ? RECORDS : SCALARS));
}

export function typeOfKind(kind) {
  const element = elementOf(kind);
  if (element) return types.list(typeOfKind(element).nullable());
  return RECORDS[kind]?.type() ?? SCALARS[kind].type;
}

/** Few enough values that ties, matches and groups are common. */
export function valuesOfKind(kind) {
  const element = elementOf(kind);
  if (!element) return NUMBERS[kind] ?? RECORDS[kind]?.values ?? SCALARS[kind].ascending;
  const values = valuesOfKind(element);
  const [a, b, c = a] = values;
  return [[], [a], [b], [c], [a, b], [b, a, a], [values.at(-1)]];
}

/** One of as many values as are wanted, for columns in which ties are rare. */
export function nthOfKind(kind, n) {
  const element = elementOf(kind);
  if (element) return [nthOfKind(element, n), null, nthOfKind(element, n >> 1)].slice(0, n % 4);
  if (kind in RECORDS) return RECORDS[kind].nth(n);
  if (kind === 'bigint') return BigInt(n);
  if (kind in NUMBERS) return kind.startsWith('float') ? n / 4 : n;
  return nthValue(kind, n);
}

/** A table's keys fold -0, which they cannot do inside a nested value. */
export const canBeTableKey = (kind) => !/<float|struct/.test(kind);
