import { CheckedPlan } from '../query/describe.js';
import { Query } from '../query/query.js';
import type { AsSchema } from '../query/shapes.js';
import type { RunOptions } from '../run/run.js';
import type { ColumnType, NewRow, Schema, Value } from '../schema.js';
import { Elements } from './elements.js';
import { List, type ElementSchema } from './list.js';
import { RowWriter } from './row-writer.js';
import type { StoredTable } from './stored-table.js';
import type { BulkRows, TableStats } from './table.js';

/** An element's columns, after its owner. */
type Owned<O, E> = AsSchema<{ owner: O } & ElementSchema<E>>;

/** One ordered collection for each owner of type `O`, of elements `E` with the key `K`. */
export class LargeList<
  O extends ColumnType = ColumnType,
  E extends Schema | ColumnType = Schema,
  K = string,
> {
  readonly name: string;
  readonly #stored: StoredTable;
  readonly #elements: Elements;
  readonly #writer: RowWriter;

  /** @internal */
  constructor(stored: StoredTable) {
    this.name = stored.name;
    this.#stored = stored;
    this.#elements = new Elements(stored);
    this.#writer = new RowWriter(stored, 'exact');
  }

  /** An owner's list. Every owner has one, which is empty until it is added to. */
  of(owner: Value<O>): List<E, K> {
    return new List(this.#elements, owner);
  }

  /** Adds all the rows or none, each to the list of its `owner`, and resolves to their number. */
  addMany(rows: BulkRows<NewRow<Owned<O, E>>>, options?: RunOptions): Promise<number> {
    return this.#writer.putMany('addMany', 'insert', rows, options);
  }

  /** The same, but a row replaces the element that has its owner and its key. */
  upsertMany(rows: BulkRows<NewRow<Owned<O, E>>>, options?: RunOptions): Promise<number> {
    return this.#writer.putMany('upsertMany', 'upsert', rows, options);
  }

  /** Every owner's elements, by owner and then by key. */
  query(): Query<Owned<O, E>> {
    const stored = this.#stored;
    const plan = { source: stored.source(stored.columns), steps: [] };
    return new Query(stored.connection, CheckedPlan.of(plan));
  }

  /** The size of all the lists together, without a scan. */
  stats(): TableStats {
    return this.#stored.stats();
  }
}
