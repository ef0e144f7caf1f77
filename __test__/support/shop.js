// Orders and customers, each too large for the smallest budget, as rows and as CSV files.

import { types } from 'spillway';
import { newFileOfRows } from './csv.js';
import { paddedText, scramble, times } from './data.js';

const CITIES = ['Oslo', 'Århus', 'Paris, TX', '東京', 'The "Hub"', 'Two\nLines', '', '😀'];

const Order = {
  id: types.int(),
  customer: types.int32().nullable(),
  city: types.string(),
  amount: types.float().nullable(),
  note: types.string(),
};

// Amounts are quarters, so their sums are exact in any order.
const order = (id) => ({
  id,
  customer: id % 97 === 0 ? null : scramble(id) % 60_000,
  city: CITIES[scramble(id + 1) % CITIES.length],
  amount: id % 13 === 0 ? null : (scramble(id + 2) % 4000) / 4 - 100,
  note: paddedText(scramble(id + 3) % 200_000, 200 + (id % 3) * 100),
});

const Customer = { cid: types.int32().nullable(), tier: types.int32(), name: types.string() };

// Some customers come twice and some have no orders; some orders have no customer.
const customer = (i) => ({
  cid: i % 101 === 0 ? null : 10_000 + (scramble(i + 5) % 70_000),
  tier: i % 5,
  name: paddedText(i, 400),
});

function dataset(schema, rows) {
  const path = newFileOfRows(rows);
  return { schema, rows, path, read: (db) => db.csv(path, { schema }) };
}

export const orders = dataset(Order, times(80_000, order));
export const customers = dataset(Customer, times(50_000, customer));
