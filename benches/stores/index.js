// Stores do a service's work: they keep orders, and take and give them as objects. Each module here
// exports `version()` and `open(job)`, which gives a store with the job's `layout`.

import { orders } from '../data/orders.js';
import { columns } from '../data/table.js';
import { withAdapter } from '../harness/adapters.js';

/**
 * A write settles only once it is synced to disk. Any method but `get` may return a promise. An
 * engine has only the methods of the workloads that it takes part in.
 *
 * @typedef {object} Store
 * @property {(orders: Iterable<object>) => unknown} insertMany In one transaction.
 * @property {(order: object) => unknown} [insert]
 * @property {(id: number, changes: object) => unknown} [update]
 * @property {(id: number) => object} [get]
 * @property {(range: { from: number, to: number }) => Iterable<object>} [indexRange]
 * @property {(range: { owner: string, from: number, to: number }) => Iterable<object>} [listRange]
 * @property {(visit: (order: object) => void) => unknown} scan In lists, orders have an `owner`.
 * @property {() => unknown} close
 *
 * @typedef {object} Layout
 * @property {string} name
 * @property {import('../data/table.js').Column[]} columns
 * @property {string[]} key
 * @property {string} [index] A column with a secondary index.
 * @property {boolean} [lists] Whether there is a list for each `owner`, in order of `id`.
 */

const ORDER = orders(0).columns;

export const UNKEYED = { name: 'unkeyed', columns: ORDER, key: [] };
export const KEYED = { name: 'keyed', columns: ORDER, key: ['id'] };
export const INDEXED = { ...KEYED, name: 'indexed', index: 'placed' };
export const LISTS = {
  name: 'lists',
  columns: [...ORDER, ...columns({ owner: 'string' })],
  key: ['owner', 'id'],
  lists: true,
};

/** Opens the job's engine as a store, lends that to `use`, and closes it. */
export const withStore = (job, layout, use) => withAdapter('stores', { ...job, layout }, use);
