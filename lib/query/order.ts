import * as check from '../options.js';
import type { SortKey } from '../plan.js';
import { columnName, type Name } from '../schema.js';

/** Where a sort puts nulls. */
export interface OrderOptions {
  /** `'last'` by default, in both directions. */
  nulls?: 'first' | 'last';
}

/** A column and its direction. Make one with {@link asc} or {@link desc}. */
export class Order<C extends string = string> {
  readonly column: C;
  readonly descending: boolean;
  readonly nullsFirst: boolean;

  /** @internal */
  constructor(direction: 'asc' | 'desc', column: C, options?: OrderOptions) {
    const { nulls } = check.checkOptions(direction, options, {
      nulls: check.oneOf('first', 'last'),
    });
    this.column = columnName(column) as C;
    this.descending = direction === 'desc';
    this.nullsFirst = nulls === 'first';
    Object.freeze(this);
  }
}

/** Orders by `column`, least first. */
export function asc<C extends string>(column: C, options?: OrderOptions): Order<C> {
  return new Order('asc', column, options);
}

/** Orders by `column`, greatest first. */
export function desc<C extends string>(column: C, options?: OrderOptions): Order<C> {
  return new Order('desc', column, options);
}

/** Sort keys: column names, or what {@link asc} and {@link desc} give. */
export type Ordering<S> = (Name<S> | Order<Name<S>>)[];

export function toSortKeys(caller: string, keys: unknown[]): SortKey[] {
  return keys.map((key) => {
    if (key instanceof Order) return key;
    if (typeof key === 'string') return asc(key);
    throw check.wrongType(`a key of ${caller}`, 'a column name, asc(name) or desc(name)', key);
  });
}

/** The same, for a step that means nothing without an order. */
export function requiredOrder(caller: string, keys: unknown[]): SortKey[] {
  if (keys.length === 0) throw new TypeError(`${caller} needs at least one column to order by`);
  return toSortKeys(caller, keys);
}

export function requiredColumns(caller: string, columns: unknown[]): string[] {
  if (columns.length === 0) throw new TypeError(`${caller} needs at least one column`);
  return columns.map(columnName);
}
