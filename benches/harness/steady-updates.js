// Ages a table. The store stays open throughout, since reopening could free space that a running
// service would never get back.

import { amountUpdates, storedOrders } from '../data/service.js';
import { KEYED, withStore } from '../stores/index.js';
import { assertSameChecksums, Checksum } from './checksum.js';
import { CLIENTS, fromClients } from './clients.js';
import { sizeOf } from './databases.js';

const SHARE_OF_ROWS_PER_ROUND = 0.1;

/** The database's size at the start and after each round. Throws if it ends with wrong rows. */
export function sizesUnderUpdates(job, rounds) {
  return withStore(job, KEYED, async (store) => {
    const sizes = [sizeOf(job.database)];
    const amounts = new Map();
    for (let round = 1; round <= rounds; round++) {
      console.error(`steady updates ${round}/${rounds}`);
      const updates = amountUpdates(job.rows * SHARE_OF_ROWS_PER_ROUND, job.rows, `round ${round}`);
      await fromClients(CLIENTS, updates, ({ id, amount }) => {
        amounts.set(id, amount);
        return store.update(id, { amount });
      });
      sizes.push(sizeOf(job.database));
    }
    await assertUpdated(store, job, amounts);
    return sizes;
  });
}

async function assertUpdated(store, { engine, rows }, amounts) {
  const [found, expected] = [Checksum.thorough(), Checksum.thorough()];
  await store.scan((order) => found.add(order));
  for (const order of storedOrders(rows)) {
    expected.add({ ...order, amount: amounts.get(order.id) ?? order.amount });
  }
  assertSameChecksums([
    { engine, checksum: found },
    { engine: 'expected', checksum: expected },
  ]);
}
