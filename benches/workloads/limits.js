// The steps of large-table.js. They have no peers: what they show is that the budget holds.

import { FIRST_SECOND, SECONDS_OF_TRADE } from '../data/orders.js';
import { trades } from '../data/trades.js';
import { bulk, observeLoad, observeSession } from './bulk.js';
import { queryFor, tablesOf } from './queries.js';

export const SHORT_LIST_LENGTH = 3;

/** The last ten minutes of trade: so few rows that the index beats a scan. */
export const RECENT = { column: 'placed', above: FIRST_SECOND + SECONDS_OF_TRADE - 600 };

export const oneLongList = (rows) => trades(rows, 1);
export const manyShortLists = (rows) => trades(rows, Math.ceil(rows / SHORT_LIST_LENGTH));

const mainTable = (size) => tablesOf(size)[0];

export const LIMITS = {
  'large-index': step(mainTable, (engine, { table }) => engine.index(table, RECENT.column)),
  'large-lookup': step(mainTable, (engine, { table, output }) =>
    engine.write({ from: table, where: RECENT }, output),
  ),
  'large-sort': step(mainTable, (engine, { size, output }) =>
    engine.write(queryFor('sort', size), output),
  ),
  'large-verify': step(mainTable, (engine) => engine.verify()),
  ...listSteps('long-list', ({ rows }) => oneLongList(rows)),
  ...listSteps('short-lists', ({ rows }) => manyShortLists(rows)),
};

/** A step on the job's `database`, which an earlier one wrote. */
function step(tableFor, work) {
  return (size) => {
    const table = tableFor(size);
    return {
      ...bulk(table),
      measure: (job) => observeSession(job, (engine) => work(engine, { ...job, table, size })),
    };
  };
}

function listSteps(name, tableFor) {
  const add = (size) => {
    const table = tableFor(size);
    return {
      ...bulk(table),
      files: [table],
      measure: (job) => observeLoad(job, (engine) => engine.loadLists(table)),
    };
  };
  const read = step(tableFor, (engine, { table, output }) => engine.writeLists(table, output));
  return { [`${name}-add`]: add, [`${name}-read`]: read };
}
