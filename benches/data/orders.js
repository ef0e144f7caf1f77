// A shop's orders and customers: narrow rows of ASCII, with integer keys, no quotes and no nulls.

import { columns } from './table.js';
import { COUNTRIES, phrase, properName, town, vocabulary, word } from './text.js';

export const FIRST_SECOND = Date.UTC(2021, 0, 1) / 1000;
export const SECONDS_OF_TRADE = 3 * 365 * 24 * 60 * 60;
export const APPROXIMATE_ORDER_BYTES = 77;

const ORDERS_PER_CUSTOMER = 5;
const MAIL_DOMAINS = ['example.com', 'example.org', 'mail.example.net', 'post.example'];

const customerCount = (orderCount) => Math.ceil(orderCount / ORDERS_PER_CUSTOMER);

/** @returns {import('./table.js').Table} */
export function orders(rows, { shuffled = true } = {}) {
  return {
    name: shuffled ? 'orders' : 'orders-by-id',
    rows,
    columns: columns({
      id: 'int',
      customer: 'int32',
      sku: 'string',
      city: 'string',
      amount: 'float',
      placed: 'int',
      note: 'string',
    }),
    rowMaker(random) {
      const ids = shuffled ? random.permutation(rows) : null;
      const skus = vocabulary(random, 100_000, () => `SKU-${100_000 + random.below(900_000)}`);
      const cities = vocabulary(random, 2000, town);
      const words = vocabulary(random, 1000, word);
      return (index) => [
        shuffled ? ids[index] : index,
        random.below(customerCount(rows)),
        random.pick(skus),
        random.pickSkewed(cities),
        `${random.below(1000)}.${random.below(10)}${random.below(10)}`,
        FIRST_SECOND + random.below(SECONDS_OF_TRADE),
        phrase(random, words, 4),
      ];
    },
  };
}

/** The customers that `orderCount` orders refer to. */
export function customers(orderCount) {
  const rows = customerCount(orderCount);
  return {
    name: 'customers',
    rows,
    columns: columns({ cid: 'int32', name: 'string', email: 'string', country: 'string' }),
    rowMaker(random) {
      const ids = random.permutation(rows);
      const givenNames = vocabulary(random, 3000, properName);
      const familyNames = vocabulary(random, 50_000, properName);
      return (index) => {
        const given = random.pickSkewed(givenNames);
        const family = random.pick(familyNames);
        const mailbox = `${given}.${family}${random.below(100)}`.toLowerCase();
        return [
          ids[index],
          `${given} ${family}`,
          `${mailbox}@${random.pickSkewed(MAIL_DOMAINS)}`,
          random.pickSkewed(COUNTRIES),
        ];
      };
    },
  };
}
