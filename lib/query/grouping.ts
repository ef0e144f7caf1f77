import { columnsFrom } from '../expression/callback.js';
import type { Columns } from '../expression/expr.js';
import * as check from '../options.js';
import type { Step } from '../plan.js';
import { runOptions, type RunOptions } from '../run/run.js';
import type { Name, Row, Schema } from '../schema.js';
import type { Connection } from '../store/connection.js';
import type { CheckedPlan } from './describe.js';
import { startQuery } from './execute.js';
import { Groups, type Group } from './groups.js';
import { Order, toSortKeys, type Ordering } from './order.js';
import type { Query } from './query.js';
import type { Computed, Extended, Picked, Selection } from './shapes.js';

/** Adds a step to the query that is being grouped. */
type Then = <Next extends Schema>(step: Step) => Query<Next>;

/** Rows grouped by the columns `Key`. Get it from {@link Query.groupBy}. */
export class Grouping<S extends Schema, Key extends Name<S>> {
  readonly #connection: Connection;
  readonly #input: CheckedPlan;
  readonly #keys: string[];
  readonly #then: Then;

  /** @internal */
  constructor(connection: Connection, input: CheckedPlan, keys: string[], then: Then) {
    // Checking a projection of the keys makes an unknown one throw at the call of `groupBy`.
    input.with({ select: [...new Set(keys)].map((column) => [column, { column }]) });
    this.#connection = connection;
    this.#input = input;
    this.#keys = keys;
    this.#then = then;
  }

  /** One row for each group, in no set order: its key, then the aggregates. */
  aggregate<E extends Selection>(
    columns: (row: Columns<S>) => E,
  ): Query<Extended<Picked<S, Key>, Computed<E>>> {
    const aggregates = columnsFrom('aggregate', columns, this.#input.fields);
    return this.#then({ aggregate: { keys: this.#keys, columns: aggregates } });
  }

  /** The first `count` rows of each group in this order, together. Ties go by input order. */
  top(count: number, ...order: Ordering<S>): Query<S> {
    check.integer()(count, 'the count of top');
    return this.#then({ top: { keys: this.#keys, order: toSortKeys('top', order), count } });
  }

  /** Each group, in key order. Its rows stream in this order, and then in input order. */
  groups(
    ...order: Ordering<S> | [...Ordering<S>, options: RunOptions]
  ): AsyncIterableIterator<Group<Row<Picked<S, Key>>, Row<S>>> & AsyncDisposable {
    const last = order.at(-1);
    const hasOptions = typeof last === 'object' && !(last instanceof Order);
    const options = runOptions('groups', hasOptions ? order.pop() : undefined);
    const { plan } = this.#input.with({ orderBy: toSortKeys('groups', [...this.#keys, ...order]) });
    return new Groups(() => startQuery(this.#connection, plan, 'rows', options), this.#keys);
  }
}
