// Deterministic rows. Child programs import this too, so it must not import ava.

import { types } from 'spillway';

export const MiB = 2 ** 20;

/** Far enough into a file to be past any sample and any first chunk. */
export const LATE = 200_000;

export const times = (length, make) => Array.from({ length }, (_, i) => make(i));

export function* generate(length, make) {
  for (let i = 0; i < length; i++) yield make(i);
}

/** A well-mixed, one-to-one map of the 32-bit integers. */
export function scramble(n) {
  let x = Math.imul(n ^ (n >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

/** Distinct for each `n`, and in the order of `n`. */
export const paddedText = (n, length) => String(n).padStart(10, '0').padEnd(length, '.');

export const Wide = { id: types.int(), text: types.string() };

/** This many wide rows take one and a half times the smallest budget. */
export const WIDE_ROWS = 24_000;

export const wideRow = (id) => ({ id, text: paddedText(id, 1024) });

/** The ids from 0 to `length - 1` out of order: 7,919 is prime, so the stride visits them all. */
export function wideRows(length = WIDE_ROWS) {
  return generate(length, (i) => wideRow((i * 7919) % length));
}

export const fromWideRows = (db, length) => db.from(() => wideRows(length), Wide);

/** For work that can only end by being stopped. `onRow` sees how many rows have been taken. */
export function* endlessWideRows(onRow = () => {}) {
  for (let i = 0; ; i++) {
    onRow(i);
    yield wideRow(scramble(i));
  }
}

/** A seeded source of choices, for generators in which one choice depends on the last. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = scramble(seed + 1);
  }

  below(bound) {
    this.#state = (this.#state + 0x9e3779b9) >>> 0;
    return scramble(this.#state) % bound;
  }

  between(least, most) {
    return least + this.below(most - least + 1);
  }

  oneIn(n) {
    return this.below(n) === 0;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** From one to `most` different items, in any order. */
  some(items, most = items.length) {
    const rest = [...items];
    const length = this.between(1, Math.min(most, items.length));
    return times(length, () => rest.splice(this.below(rest.length), 1)[0]);
  }
}
