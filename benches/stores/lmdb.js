// lmdb encodes on this thread and writes on its own, which made asynchronous `put` faster than
// `transactionSync`. `useWritemap` and turning `overlappingSync` off were no faster.

import { open as openEnvironment } from 'lmdb';
import { packageVersion } from '../harness/versions.js';

const MAP_BYTES = 2 ** 32;
const LAST_UINT32 = 2 ** 32 - 1;

export const version = () => packageVersion('node_modules/lmdb');

/** @returns {import('./index.js').Store} */
export function open({ database, layout }) {
  const path = `${database}/data.mdb`;
  const root = openEnvironment({ path, mapSize: MAP_BYTES, noMemInit: true });
  const { put, ...reads } = (layout.lists ? openLists : openTable)(root, layout);

  // With `overlappingSync`, a write's own promise says only that it is visible.
  const durably = async (committed) => {
    await committed;
    await root.flushed;
  };
  return {
    ...reads,
    insert: (order) => durably(put(order)),
    insertMany(orders) {
      const putAll = () => {
        for (const order of orders) put(order);
      };
      return durably(root.batch(putAll));
    },
    close: () => root.close(),
  };
}

function openTable(root, { key, index: indexed }) {
  // Integer keys cannot be symbols, so the shared structures take a key that no order has.
  const table = root.openDB('orders', { keyEncoding: 'uint32', sharedStructuresKey: LAST_UINT32 });
  const index =
    indexed &&
    root.openDB('index', { keyEncoding: 'uint32', dupSort: true, encoding: 'ordered-binary' });
  let nextRecordId = 0;
  return {
    put(order) {
      const id = key.length > 0 ? order.id : nextRecordId++;
      if (index) index.put(order[indexed], id);
      return table.put(id, order);
    },
    get: (id) => table.get(id),
    indexRange: ({ from, to }) =>
      index.getRange({ start: from, end: to + 1 }).map(({ value: id }) => table.get(id)),
    scan(visit) {
      for (const { value } of table.getRange({ end: LAST_UINT32 })) visit(value);
    },
  };
}

function openLists(root) {
  const lists = root.openDB('lists', { sharedStructuresKey: Symbol.for('structures') });
  return {
    put: ({ owner, ...order }) => lists.put([owner, order.id], order),
    listRange: ({ owner, from, to }) =>
      lists.getRange({ start: [owner, from], end: [owner, to + 1] }).map(({ value }) => value),
    scan(visit) {
      for (const { key, value } of lists.getRange()) visit({ ...value, owner: key[0] });
    },
  };
}
