// A service's work: objects in and out, with every write durable. The counts scale with the rows.

import { amountUpdates, listRanges, newOrders, placedRanges, storedIds } from '../data/service.js';
import { CLIENTS, fromClients, inTurns } from '../harness/clients.js';
import { INDEXED, KEYED, LISTS, UNKEYED } from '../stores/index.js';
import { contentsOf, reading, writing } from './store-work.js';

const GETS_PER_TURN = 1000;
const RANGES_PER_TURN = 10;
const NO_SMALL_QUERIES = { duckdb: 'each small query takes it hundreds of microseconds or more' };
const NO_SMALL_COMMITS = {
  duckdb: 'it takes several times as long as the other peers for each commit',
};

export const SINGLE_WRITE_COUNT = 5000;

const bulkInsert = ({ target, layout }) =>
  writing({
    target,
    layout,
    input: (rows) => [...contentsOf(layout, rows)],
    work: (store, orders) => store.insertMany(orders),
  });

const rangeReads = ({ method, ...description }) =>
  reading({
    ...description,
    leftOut: NO_SMALL_QUERIES,
    work: (store, ranges, checksum) =>
      inTurns(ranges, RANGES_PER_TURN, async (turn) => {
        for (const range of turn) checksum.addAll(await store[method](range));
      }),
  });

export const SERVICE = {
  scan: reading({
    target: 4,
    layout: KEYED,
    work: (store, _, checksum) => store.scan((order) => checksum.add(order)),
  }),
  insert: bulkInsert({ target: 3, layout: UNKEYED }),
  'insert-keyed': bulkInsert({ target: 2, layout: KEYED }),
  get: reading({
    target: 2,
    layout: KEYED,
    leftOut: NO_SMALL_QUERIES,
    input: (rows) => storedIds(rows / 2, rows),
    work: (store, ids, checksum) =>
      inTurns(ids, GETS_PER_TURN, (turn) => {
        for (const id of turn) checksum.add(store.get(id));
      }),
  }),
  'index-range': rangeReads({
    target: 3,
    layout: INDEXED,
    method: 'indexRange',
    input: (rows) => placedRanges(rows / 200, rows),
  }),
  clients: writing({
    target: 2,
    layout: KEYED,
    filled: true,
    leftOut: NO_SMALL_COMMITS,
    input: (rows) => newOrders(rows / 100, rows),
    work: (store, orders) => fromClients(CLIENTS, orders, store.insert),
  }),
  'list-add': bulkInsert({ target: 2, layout: LISTS }),
  'list-range': rangeReads({
    target: 2,
    layout: LISTS,
    method: 'listRange',
    input: (rows) => listRanges(rows / 100, rows),
  }),
};

/** For write-scaling.js: one client, and the same number of writes whatever the table's size. */
export const SINGLE_WRITES = {
  'single-insert': writing({
    engines: ['spillway'],
    layout: KEYED,
    filled: true,
    input: (rows) => newOrders(SINGLE_WRITE_COUNT, rows),
    work: (store, orders) => fromClients(1, orders, store.insert),
  }),
  'single-update': writing({
    engines: ['spillway'],
    layout: KEYED,
    filled: true,
    input: (rows) => amountUpdates(SINGLE_WRITE_COUNT, rows),
    work: (store, updates) =>
      fromClients(1, updates, ({ id, amount }) => store.update(id, { amount })),
  }),
};
