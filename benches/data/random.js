/** Seeded random numbers, so that every machine generates the same files. */
export class Random {
  #state;

  /** @param {string} seed */
  constructor(seed) {
    this.#state = [...seed].reduce((state, letter) => scramble(state + letter.codePointAt(0)), 0);
  }

  /** Uniform in [0, 1). */
  fraction() {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    return scramble(this.#state) / 2 ** 32;
  }

  /** A uniform integer in [0, limit). */
  below(limit) {
    return Math.floor(this.fraction() * limit);
  }

  /** An integer in [0, limit), where the lowest eighth of the values takes half of the draws. */
  skewedBelow(limit) {
    const fraction = this.fraction();
    return Math.floor(fraction * fraction * fraction * limit);
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  pickSkewed(items) {
    return items[this.skewedBelow(items.length)];
  }

  /** The integers in [0, length), shuffled. */
  permutation(length) {
    const values = new Uint32Array(length);
    for (let index = 0; index < length; index++) {
      const other = this.below(index + 1);
      values[index] = values[other];
      values[other] = index;
    }
    return values;
  }
}

/** A bijection on 32-bit integers whose output looks random: distinct inputs stay distinct. */
export function scramble(value) {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return (value ^ (value >>> 16)) >>> 0;
}
