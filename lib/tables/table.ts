import { conditionFrom } from '../expression/callback.js';
import type { Columns, Condition } from '../expression/expr.js';
import type { Peer } from '../expression/typing.js';
import * as check from '../options.js';
import { CheckedPlan } from '../query/describe.js';
import { Query } from '../query/query.js';
import { blocksOf, type Cursor } from '../run/cursor.js';
import type { Rows } from '../run/row-source.js';
import { RUN_OPTIONS, runOptions, type RunOptions } from '../run/run.js';
import { toSchema, type ColumnType, type NewRow, type Row, type Schema } from '../schema.js';
import type { Key, KeyArgument, KeyNames } from './key.js';
import { RowReader } from './row-reader.js';
import { RowWriter, type Rewrite } from './row-writer.js';
import { fieldsOf, type StoredTable } from './stored-table.js';
import { Updater } from './updater.js';

/** New values for some of a row's columns. One that is `undefined` is left as it is. */
export type Changes<S extends Schema> = { [C in keyof S]?: Row<S>[C] | undefined };

/** The same, as expressions or values. A boolean needs `lit`. */
type ComputedChanges<S extends Schema> = {
  [C in keyof S]?: S[C] extends ColumnType<infer K, infer N>
    ? Exclude<Peer<K>, boolean> | (true extends N ? null : never)
    : never;
};

/** Rows to write in bulk: objects, or a query, whose columns are checked when it runs. */
export type BulkRows<T> = Rows<T> | Query;

/** How a table is cut into blocks. */
export interface BlockOptions extends RunOptions {
  /** The pages in each block but the last, of those that `stats` counts. */
  pages: number;
}

/** The size of a table. */
export interface TableStats {
  rows: number;
  pages: number;
}

/**
 * Durable rows, and a query over them in key order. `K` names the key's columns, and is `undefined`
 * for a table with no key. Outside a transaction, a write resolves once it is on disk.
 */
export class Table<
  S extends Schema = Schema,
  K extends KeyNames<S> | undefined = KeyNames<S> | undefined,
> extends Query<S> {
  readonly name: string;
  /** The columns of the key, or `undefined` if the table has none. */
  readonly key: readonly string[] | undefined;
  readonly #stored: StoredTable;
  readonly #reader: RowReader;
  readonly #writer: RowWriter;
  readonly #updater: Updater;

  /** @internal */
  constructor(stored: StoredTable) {
    const plan = { source: stored.source(stored.columns), steps: [] };
    super(stored.connection, CheckedPlan.of(plan, fieldsOf(stored.columns)));
    this.name = stored.name;
    this.key = stored.hasKey ? Object.freeze(stored.key.map(({ name }) => name)) : undefined;
    this.#stored = stored;
    this.#reader = new RowReader(stored, stored.columns);
    this.#writer = new RowWriter(stored, 'exact');
    this.#updater = new Updater(stored, this.#writer.key);
  }

  /** The row with this key, if there is one. */
  get(key: KeyArgument<S, K>): Row<S> | undefined {
    return this.#reader.get(this.#writer.key.lookup(key)) as Row<S> | undefined;
  }

  /** Adds a row, which is copied at the call, and resolves to its key. */
  insert(row: NewRow<S>): Promise<Key<S, K>> {
    return this.#writer.put('insert', row) as Promise<Key<S, K>>;
  }

  /** Adds all the rows or none, and resolves to their number. */
  insertMany(rows: BulkRows<NewRow<S>>, options?: RunOptions): Promise<number> {
    return this.#writer.putMany('insertMany', 'insert', rows, options);
  }

  /** Adds a row or replaces the one that has its key, and resolves to the key. */
  upsert(row: NewRow<S>): Promise<Key<S, K>> {
    return this.#writer.put('upsert', row) as Promise<Key<S, K>>;
  }

  /** Adds or replaces all the rows or none. Of rows with one key, the last wins. */
  upsertMany(rows: BulkRows<NewRow<S>>, options?: RunOptions): Promise<number> {
    return this.#writer.putMany('upsertMany', 'upsert', rows, options);
  }

  /** Sets some of a row's columns, and resolves to whether the row existed. */
  update(key: KeyArgument<S, K>, changes: Changes<S>): Promise<boolean> {
    return this.#stored.connection.write((scope) => this.#updater.update(scope, key, changes));
  }

  /**
   * Sets some columns of every row that matches, and resolves to the number of rows:
   * `updateWhere((r) => r.city.eq('Oslo'), (r) => ({ amount: r.amount.mul(2) }))`.
   */
  updateWhere(
    condition: (row: Columns<S>) => Condition,
    changes: Changes<S> | ((row: Columns<S>) => ComputedChanges<S>),
    options?: RunOptions,
  ): Promise<number> {
    return this.#rewrite(
      'updateWhere',
      condition,
      () => this.#updater.expressions(changes),
      options,
    );
  }

  /** Removes a row, and resolves to whether it existed. */
  delete(key: KeyArgument<S, K>): Promise<boolean> {
    return this.#writer.delete(key);
  }

  /** Removes every row that matches, and resolves to their number. */
  deleteWhere(condition: (row: Columns<S>) => Condition, options?: RunOptions): Promise<number> {
    return this.#rewrite('deleteWhere', condition, () => 'delete', options);
  }

  /** One snapshot in key order, as a cursor for each block. Moving on closes the block before. */
  blocks(options: BlockOptions): AsyncIterableIterator<Cursor<Row<S>>> {
    const { pages, ...run } = check.checkOptions('blocks', options, {
      pages: check.integer(1),
      ...RUN_OPTIONS,
    });
    if (pages === undefined) throw new TypeError('blocks needs the option "pages"');
    return blocksOf(this.starter('blocks', { cursor: { pages } }, run));
  }

  /** Removes an index, and resolves to whether it existed. */
  dropIndex(name: string): Promise<boolean> {
    return this.#stored.catalog.dropIndex(this.#stored, name);
  }

  /** The size of the table, without a scan. */
  stats(): TableStats {
    return this.#stored.stats();
  }

  /** The column types as they were declared, so that a serial column stays one. */
  override async schema(options?: RunOptions): Promise<S> {
    await super.schema(options);
    return toSchema(this.#stored.columns) as S;
  }

  #rewrite(
    caller: string,
    condition: unknown,
    changes: () => Rewrite,
    options: unknown,
  ): Promise<number> {
    return this.#stored.connection.write((scope) => {
      const where = conditionFrom(caller, condition, this.#stored.columns);
      return this.#writer.rewriteWhere(scope, where, changes(), runOptions(caller, options));
    });
  }
}
