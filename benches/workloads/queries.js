// The queries, as plain data that each engine translates into its own API.

import { accounts, events } from '../data/events.js';
import { customers, orders } from '../data/orders.js';
import { columns } from '../data/table.js';
import { choose } from '../harness/options.js';

/**
 * The steps that are present apply in the order listed.
 *
 * @typedef {object} Query
 * @property {import('../data/table.js').Table} from
 * @property {boolean} [countsWords] Splits `line` at spaces, and gives each `word` and its `n`.
 * @property {{ column: string, above: number }} [where]
 * @property {Join} [join]
 * @property {{ by: string[], sum: string }} [group] Gives the keys, then `n` and `total`.
 * @property {string[]} [select]
 * @property {{ column: string, descending: boolean }[]} [orderBy] Nulls go last. The peers do not
 *   sort stably, so a query that is compared with them ends in a unique key.
 * @property {number} [limit]
 * @property {'csv' | 'parquet'} [to] The format of the result, `csv` by default.
 * @property {Written} [written] Takes the place of the steps.
 *
 * @typedef {object} Join An inner join.
 * @property {import('../data/table.js').Table} table
 * @property {string} left
 * @property {string} right
 * @property {boolean} [inKeyOrder] Rows of one key may come in any order.
 *
 * @typedef {object} Written A query on stored tables that is spelled out for each engine.
 * @property {import('../data/table.js').Column[]} columns Those of the result.
 * @property {string} sql
 * @property {(tables: object[], api: object) => object} spillway Gets the query's tables, and the
 *   package's `count` and `desc`.
 */

const asc = (column) => ({ column, descending: false });
const desc = (column) => ({ column, descending: true });

/** Each suite maps a number of rows to its queries by name. */
const SUITES = {
  orders(rows = 10_000_000) {
    const from = orders(rows);
    return {
      sort: { from, orderBy: [asc('city'), asc('placed'), asc('id')] },
      join: {
        from,
        join: { table: customers(rows), left: 'customer', right: 'cid' },
        select: ['id', 'amount', 'name', 'country'],
      },
      merge: {
        from,
        join: { table: customers(rows), left: 'customer', right: 'cid', inKeyOrder: true },
        select: ['customer', 'id', 'amount', 'name', 'country'],
      },
      group: { from, group: { by: ['customer', 'city'], sum: 'amount' } },
      filter: {
        from,
        where: { column: 'amount', above: 500 },
        group: { by: ['city'], sum: 'amount' },
      },
      top: { from, orderBy: [desc('amount'), asc('id')], limit: 100 },
    };
  },

  events(rows = 3_000_000) {
    const from = events(rows);
    return {
      sort: { from, orderBy: [asc('country'), desc('occurred_at'), asc('event_id')] },
      join: {
        from,
        join: { table: accounts(rows), left: 'account', right: 'account_id' },
        select: ['event_id', 'occurred_at', 'company', 'seats'],
      },
      merge: {
        from,
        join: { table: accounts(rows), left: 'account', right: 'account_id', inKeyOrder: true },
        select: ['account', 'event_id', 'occurred_at', 'company', 'seats'],
      },
      group: { from, group: { by: ['account', 'path'], sum: 'bytes' } },
      filter: {
        from,
        where: { column: 'duration_ms', above: 5000 },
        group: { by: ['country', 'kind'], sum: 'cost' },
      },
      top: { from, orderBy: [desc('duration_ms'), asc('event_id')], limit: 100 },
    };
  },

  // For the large programs: many ties, among rows whose `id` is their position, to show stability.
  ties(rows = 10_000_000) {
    const from = orders(rows, { shuffled: false });
    return { sort: { from, orderBy: [asc('city'), desc('amount')] } };
  },
};

const queriesOf = ({ suite, rows }) => choose('suite', suite, SUITES)(rows);

export function queryFor(name, size) {
  return choose('query', name, queriesOf(size));
}

/** Every table of a suite, the main one first. */
export function tablesOf(size) {
  const tables = Object.values(queriesOf(size)).flatMap(inputTables);
  return [...new Map(tables.map((table) => [table.name, table])).values()];
}

export function inputTables({ from, join }) {
  return join ? [from, join.table] : [from];
}

/** The result's columns. A sum of floats is `inexact`: it depends on the order of addition. */
export function outputColumns(query) {
  if (query.written) return query.written.columns;
  if (query.countsWords) return columns({ word: 'string', n: 'int' });
  const inputs = inputTables(query).flatMap((table) => table.columns);
  const named = (name) => inputs.find((column) => column.name === name);
  if (!query.group) return query.select?.map(named) ?? inputs;

  const { type } = named(query.group.sum);
  const [count, total] = columns({ n: 'int', total: type });
  return [...query.group.by.map(named), count, { ...total, inexact: type === 'float' }];
}
