// A broker's trades, for large lists. They arrive in no order of either owner or key.

import { columns } from './table.js';
import { vocabulary, word } from './text.js';

/** @returns {import('./table.js').Table} */
export function trades(rows, owners) {
  return {
    name: `trades-of-${owners}`,
    rows,
    columns: columns({ owner: 'string', id: 'int', ticker: 'string', quantity: 'int32' }),
    rowMaker(random) {
      const ids = random.permutation(rows);
      const tickers = vocabulary(random, 500, () => word(random).toUpperCase());
      return (index) => [
        `account-${ids[index] % owners}`,
        ids[index],
        random.pickSkewed(tickers),
        1 + random.skewedBelow(10_000),
      ];
    },
  };
}
