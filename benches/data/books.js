// Running text: lines of words with one space between them, a few of which are very common.

import { columns } from './table.js';
import { vocabulary, word } from './text.js';

const DISTINCT_WORDS = 400_000;
const FEWEST_WORDS = 5;
const MOST_WORDS = 15;

/** @returns {import('./table.js').Table} Its lines have ten words on average. */
export function books(rows) {
  return {
    name: 'books',
    format: 'txt',
    rows,
    columns: columns({ line: 'string' }),
    rowMaker(random) {
      const words = vocabulary(random, DISTINCT_WORDS, () =>
        random.chance(0.5) ? word(random) : word(random) + word(random),
      );
      return () => {
        const length = FEWEST_WORDS + random.below(MOST_WORDS - FEWEST_WORDS + 1);
        return [Array.from({ length }, () => random.pickSkewed(words)).join(' ')];
      };
    },
  };
}
