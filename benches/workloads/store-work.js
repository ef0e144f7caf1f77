// Makes a workload of some work on a store. Only the work is timed: not the making of its input,
// nor the opening and closing of the store.

import { listElements, storedOrders } from '../data/service.js';
import { assertSameChecksums, Checksum } from '../harness/checksum.js';
import { createDatabase } from '../harness/databases.js';
import { forgetPreparation, observe } from '../harness/observe.js';
import { withStore } from '../stores/index.js';

/**
 * @typedef {object} StoreWork Also takes a workload's `target`, `engines` and `leftOut`.
 * @property {import('../stores/index.js').Layout} layout
 * @property {boolean} [filled] Whether the store already holds its rows when the work starts.
 * @property {(rows: number) => unknown} [input]
 * @property {(store: import('../stores/index.js').Store, input, checksum: Checksum) => unknown} work
 */

const ENGINES = ['spillway', 'duckdb', 'sqlite', 'lmdb'];
const DEFAULT_ROWS = 1_000_000;

export const contentsOf = (layout, rows) =>
  layout.lists ? listElements(rows) : storedOrders(rows);

/** Work that reads the cached database. Its answer is the checksum of what it read. */
export function reading(description) {
  return ({ suite, rows = DEFAULT_ROWS }) => ({
    ...describe({ ...description, filled: true }, suite, rows),
    async measure(job) {
      const checksum = new Checksum();
      return { ...(await observeWork(description, job, rows, checksum)), checksum };
    },
    compare: assertSameChecksums,
  });
}

/** Work that writes to a database of its own. Its answer is what that holds once reopened. */
export function writing(description) {
  return ({ suite, rows = DEFAULT_ROWS }) => ({
    ...describe(description, suite, rows),
    measure(job) {
      const database = createDatabase(job.output, job.database);
      return observeWork(description, { ...job, database }, rows);
    },
    async compare(jobs) {
      const answers = [];
      for (const job of jobs) {
        const checksum = Checksum.thorough();
        await withStore({ ...job, database: job.output }, description.layout, (store) =>
          store.scan((order) => checksum.add(order, order.owner)),
        );
        answers.push({ engine: job.engine, checksum });
      }
      assertSameChecksums(answers);
    },
  });
}

function describe({ target, layout, filled, engines = ENGINES, leftOut = {} }, suite, rows) {
  if (suite !== 'orders') throw new RangeError(`service work has no suite ${suite}; try orders`);
  const database = {
    name: `${layout.name}-${rows}`,
    build: (job) => withStore(job, layout, (store) => store.insertMany(contentsOf(layout, rows))),
  };
  return {
    rows,
    memory: '128MiB',
    adapters: 'stores',
    engines: engines.filter((engine) => !(engine in leftOut)),
    leftOut,
    target,
    ...(filled && { database }),
  };
}

function observeWork({ layout, input, work }, job, rows, checksum) {
  const prepared = input?.(rows);
  return withStore(job, layout, (store) => {
    forgetPreparation();
    return observe(() => work(store, prepared, checksum));
  });
}
