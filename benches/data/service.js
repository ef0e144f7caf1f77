// What a service is handed and asked for: orders as objects, and seeded requests. Stored orders
// have even ids, which leaves a free key beside each of them for a scattered insert.

import { FIRST_SECOND, orders, SECONDS_OF_TRADE } from './orders.js';
import { Random } from './random.js';
import { rowsOf } from './table.js';

const ROWS_PER_RANGE = 100;
const ELEMENTS_PER_LIST = 1000;

const idOf = (number) => 2 * number;
const listCount = (rows) => Math.ceil(rows / ELEMENTS_PER_LIST);
const ownerOf = (number, rows) => `account-${number % listCount(rows)}`;

/** V8 joins the parts of a concatenation at its first use, which an engine should not pay for. */
const flat = (text) => Buffer.from(text).toString();

function draw(seed, count, make) {
  const random = new Random(seed);
  return Array.from({ length: Math.ceil(count) }, () => make(random));
}

/** In shuffled order of `id`. */
export function* storedOrders(rows) {
  for (const [number, customer, sku, city, amount, placed, note] of rowsOf(orders(rows))) {
    yield {
      id: idOf(number),
      customer,
      sku,
      city,
      amount: Number(amount),
      placed,
      note: flat(note),
    };
  }
}

/** The same orders, dealt out to owners. */
export function* listElements(rows) {
  for (const order of storedOrders(rows)) yield { owner: ownerOf(order.id / 2, rows), ...order };
}

/** Orders whose ids are scattered among those of `rows` stored ones. */
export function newOrders(count, rows) {
  const numbers = new Random('new orders').permutation(rows);
  return Array.from(storedOrders(Math.min(Math.ceil(count), rows)), (order, index) => ({
    ...order,
    id: idOf(numbers[index]) + 1,
  }));
}

export function storedIds(count, rows) {
  return draw('ids', count, (random) => idOf(random.below(rows)));
}

/** New amounts for scattered orders. Each seed gives others. */
export function amountUpdates(count, rows, seed = 'updates') {
  return draw(seed, count, (random) => ({
    id: idOf(random.below(rows)),
    amount: random.below(100_000) / 100,
  }));
}

/** Ranges of `placed` that hold `ROWS_PER_RANGE` orders on average. Both ends are included. */
export function placedRanges(count, rows) {
  const width = Math.round(SECONDS_OF_TRADE * Math.min(ROWS_PER_RANGE / rows, 1));
  return draw('placed', count, (random) => {
    const from = FIRST_SECOND + random.below(SECONDS_OF_TRADE - width);
    return { from, to: from + width - 1 };
  });
}

/** Ranges of `id` that hold `ROWS_PER_RANGE` elements of one list. Both ends are included. */
export function listRanges(count, rows) {
  const span = (ROWS_PER_RANGE - 1) * listCount(rows);
  return draw('lists', count, (random) => {
    const first = random.below(Math.max(rows - span, 1));
    return { owner: ownerOf(first, rows), from: idOf(first), to: idOf(first + span) };
  });
}
