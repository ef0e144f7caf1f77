import type { Columns, Condition } from '../expression/expr.js';
import type { FrameValue } from '../native.js';
import * as check from '../options.js';
import { CheckedPlan } from '../query/describe.js';
import { startQuery } from '../query/execute.js';
import { Query } from '../query/query.js';
import { Results } from '../run/results.js';
import { RUN_OPTIONS, runOptions, type RunOptions } from '../run/run.js';
import type { ColumnType, NewRow, Row, Schema, Value } from '../schema.js';
import type { Choice, Elements, Span } from './elements.js';
import type { Key, KeyArgument } from './key.js';
import type { BulkRows } from './table.js';

/** The columns that elements of type `E` have in a query. */
export type ElementSchema<E> = E extends ColumnType ? { value: E } : E extends Schema ? E : never;

type Element<E> = E extends ColumnType ? Value<E> : Row<ElementSchema<E>>;
type NewElement<E> = E extends ColumnType ? Value<E> : NewRow<ElementSchema<E>>;
type ElementKey<E, K> = E extends ColumnType ? Value<E> : Key<ElementSchema<E>, K>;
type WholeKey<E, K> = E extends ColumnType ? Value<E> : KeyArgument<ElementSchema<E>, K>;

/** A key, or the first columns of one that has several. */
type KeyPrefix<E, K> = K extends readonly [infer First, string, ...string[]]
  ? ElementKey<E, First> | Partial<WholeKey<E, K>>
  : WholeKey<E, K>;

/** Which elements of a list to give. */
export interface ListOptions<E = Schema> extends RunOptions {
  where?: (element: Columns<ElementSchema<E>>) => Condition;
  /** At most this many, counted after `where`, in the order given. */
  limit?: number;
  /** The greatest key first. */
  reverse?: boolean;
}

const LIST_OPTIONS = {
  where: check.callback,
  limit: check.integer(),
  reverse: check.boolean,
  ...RUN_OPTIONS,
};

/** One owner's elements, in key order. Get it from {@link LargeList.of}. */
export class List<E extends Schema | ColumnType = Schema, K = string> implements AsyncIterable<
  Element<E>
> {
  readonly #elements: Elements;
  readonly #owner: FrameValue;

  /** @internal */
  constructor(elements: Elements, owner: unknown) {
    this.#elements = elements;
    this.#owner = elements.checkOwner(owner);
  }

  /** Adds an element whose key is new, and resolves to the key. */
  add(element: NewElement<E>): Promise<ElementKey<E, K>> {
    return this.#elements.writer.put('insert', element, [this.#owner]) as Promise<ElementKey<E, K>>;
  }

  /** Adds all the elements or none, and resolves to their number. */
  addMany(elements: BulkRows<NewElement<E>>, options?: RunOptions): Promise<number> {
    return this.#elements.writer.putMany('addMany', 'insert', elements, options, [this.#owner]);
  }

  /** Adds an element or replaces the one that has its key, and resolves to the key. */
  upsert(element: NewElement<E>): Promise<ElementKey<E, K>> {
    return this.#elements.writer.put('upsert', element, [this.#owner]) as Promise<ElementKey<E, K>>;
  }

  /** Adds or replaces all the elements or none, and resolves to their number. */
  upsertMany(elements: BulkRows<NewElement<E>>, options?: RunOptions): Promise<number> {
    return this.#elements.writer.putMany('upsertMany', 'upsert', elements, options, [this.#owner]);
  }

  /** Removes an element, and resolves to whether it existed. */
  remove(key: WholeKey<E, K>): Promise<boolean> {
    return this.#elements.writer.delete(key, [this.#owner]);
  }

  /** Removes the elements from one key to another, both included, and resolves to their number. */
  removeRange(from: KeyPrefix<E, K>, to: KeyPrefix<E, K>, options?: RunOptions): Promise<number> {
    return this.#removeSpan('removeRange', options, () => {
      // An end that was never set must not empty the list.
      if (from === undefined || to === undefined)
        throw new TypeError('removeRange needs both ends; to remove every element, call destroy');
      return this.#span(from, to);
    });
  }

  /** Removes every element, and resolves to their number. The list can be added to again. */
  destroy(options?: RunOptions): Promise<number> {
    return this.#removeSpan('destroy', options, () => this.#span());
  }

  /** The number of elements, without a scan. */
  size(): number {
    return this.#elements.reader.count([this.#owner]);
  }

  exists(key: WholeKey<E, K>): boolean {
    return this.#elements.reader.count(this.#wholeKey(key)) > 0;
  }

  /** The element with this key, if there is one. */
  find(key: WholeKey<E, K>): Element<E> | undefined {
    const row = this.#elements.reader.get(this.#wholeKey(key));
    return (row && this.#elements.elementOf(row)) as Element<E> | undefined;
  }

  /** All the elements. */
  async scan(options?: ListOptions<E>): Promise<Element<E>[]> {
    return await this.#read(this.#span(), check.checkOptions('scan', options, LIST_OPTIONS));
  }

  /** The elements from one key to another, both included. An end that is `undefined` is open. */
  async range(
    from: KeyPrefix<E, K> | undefined,
    to: KeyPrefix<E, K> | undefined,
    options?: ListOptions<E>,
  ): Promise<Element<E>[]> {
    return await this.#read(
      this.#span(from, to),
      check.checkOptions('range', options, LIST_OPTIONS),
    );
  }

  /** Up to `count` elements, from `key` upwards, or with `reverse` downwards. */
  async findFrom(
    key: KeyPrefix<E, K>,
    count: number,
    options?: ListOptions<E>,
  ): Promise<Element<E>[]> {
    const choice = check.checkOptions('findFrom', options, LIST_OPTIONS);
    const limit = Math.min(
      check.integer()(count, 'the count of findFrom'),
      choice.limit ?? Infinity,
    );
    const span = choice.reverse ? this.#span(undefined, key) : this.#span(key);
    return await this.#read(span, { ...choice, limit });
  }

  /** The elements as a query. One of a single type is the column `value`. */
  query(): Query<ElementSchema<E>> {
    return new Query(
      this.#elements.table.connection,
      CheckedPlan.of(this.#elements.plan(this.#span())),
    );
  }

  /** The elements, one at a time, from a snapshot. */
  [Symbol.asyncIterator](): AsyncIterableIterator<Element<E>> {
    const elements = this.#elements;
    const start = () =>
      startQuery(elements.table.connection, elements.plan(this.#span()), 'rows', {});
    return new Results(start, (rows) => rows.map(elements.elementOf) as Element<E>[]);
  }

  #wholeKey(key: unknown): FrameValue[] {
    return [this.#owner, ...this.#elements.writer.key.values(key)];
  }

  #span(from?: unknown, to?: unknown): Span {
    return {
      owner: this.#owner,
      from: this.#elements.end(from, -Infinity),
      to: this.#elements.end(to, Infinity),
    };
  }

  #read(span: Span, choice: Choice): Promise<Element<E>[]> {
    return this.#elements.read(span, choice) as Promise<Element<E>[]>;
  }

  #removeSpan(caller: string, options: unknown, span: () => Span): Promise<number> {
    const elements = this.#elements;
    return elements.table.connection.write((scope) =>
      elements.writer.rewriteWhere(
        scope,
        elements.condition(span()),
        'delete',
        runOptions(caller, options),
      ),
    );
  }
}
