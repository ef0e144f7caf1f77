import { columnsFrom, conditionFrom } from '../expression/callback.js';
import type { Columns, Condition } from '../expression/expr.js';
import * as check from '../options.js';
import type { JoinKind, Plan, Step } from '../plan.js';
import type { RunOptions } from '../run/run.js';
import { Script } from '../run/script.js';
import { columnName, type Name, type NewRow, type Row, type Schema } from '../schema.js';
import type { Connection } from '../store/connection.js';
import { continuedAfter } from './after.js';
import { CheckedPlan } from './describe.js';
import { Grouping } from './grouping.js';
import {
  joinStep,
  type JoinCondition,
  type Joined,
  type JoinKeys,
  type JoinOptions,
  type NoClash,
  type ValidKeys,
} from './join.js';
import { requiredColumns, requiredOrder, type Ordering } from './order.js';
import { Runnable } from './runnable.js';
import type {
  AsSchema,
  ByColumn,
  Computed,
  Exploded,
  ListName,
  Extended,
  Picked,
  Renamed,
  SameColumns,
  Selection,
  Unified,
  Without,
} from './shapes.js';
import { keepRows, type Temp } from './temp.js';

/** Which of the rows that agree `distinctBy` keeps. */
export interface DistinctOptions {
  /** In input order. `'first'` by default. */
  keep?: 'first' | 'last';
}

/** A lazy, immutable description of rows. Each step gives a new query; each result runs it anew. */
export class Query<S extends Schema = Schema> extends Runnable<S> {
  readonly #connection: Connection;
  readonly #checked: CheckedPlan;

  /** @internal */
  constructor(connection: Connection, checked: CheckedPlan) {
    super(connection, checked);
    this.#connection = connection;
    this.#checked = checked;
  }

  /** @internal The plan of `value`, if it is a query that `connection` can run. */
  static planOf(value: unknown, connection: Connection): Plan | undefined {
    const isOurs = value instanceof Query && value.#connection === connection;
    return isOurs ? value.#checked.plan : undefined;
  }

  /** @internal What `db.merge` does. */
  static merge(connection: Connection, queries: unknown, keys: unknown[]): Query {
    const inputsOf = check.listOf((query, name) => Query.#input(connection, query, name));
    const [first, ...rest] = inputsOf(queries, 'the inputs of merge');
    if (!first) throw new TypeError('merge needs at least one query');
    const merge = { others: rest.map(({ plan }) => plan), order: requiredOrder('merge', keys) };
    return new Query(connection, first.with({ merge }));
  }

  static #input(connection: Connection, query: unknown, name: string): CheckedPlan {
    if (!(query instanceof Query)) throw check.wrongType(name, 'a query', query);
    if (query.#connection === connection) return query.#checked;
    throw new TypeError(`${name} must come from the same database`);
  }

  /** The rows for which the condition is true: `where((r) => r.amount.gt(100))`. */
  where(condition: (row: Columns<S>) => Condition): Query<S> {
    return this.#then({ where: conditionFrom('where', condition, this.#checked.fields) });
  }

  /** Just these columns, in this order. */
  select<C extends Name<S>>(...columns: C[]): Query<Picked<S, C>>;
  /** Just the columns that the callback computes. */
  select<E extends Selection>(columns: (row: Columns<S>) => E): Query<Computed<E>>;
  select(...columns: unknown[]): unknown {
    if (columns.length === 1 && typeof columns[0] === 'function') {
      return this.#then({ select: columnsFrom('select', columns[0], this.#checked.fields) });
    }
    const names = requiredColumns('select', columns);
    return this.#then({ select: names.map((column) => [column, { column }]) });
  }

  /** Adds the columns that the callback computes. One whose name exists is replaced in place. */
  derive<E extends Selection>(columns: (row: Columns<S>) => E): Query<Extended<S, Computed<E>>> {
    return this.#then({ derive: columnsFrom('derive', columns, this.#checked.fields) });
  }

  /** Renames columns: `rename({ old: 'new' })`. */
  rename<const M extends ByColumn<S, M, string>>(names: M): Query<Renamed<S, M>> {
    const pairs = check.entries(names, 'the argument of rename');
    return this.#then({ rename: pairs.map(([from, to]) => [columnName(from), columnName(to)]) });
  }

  /** All columns but these. */
  omit<C extends Name<S> = never>(...columns: C[]): Query<AsSchema<Without<S, C>>> {
    return this.#then({ omit: columns.map(columnName) });
  }

  /** A row for each element of a list, in place of the list. An empty or null list gives none. */
  explode<C extends ListName<S>>(column: C): Query<Exploded<S, C>> {
    return this.#then({ explode: columnName(column) });
  }

  /** Sorts the rows. Ties keep their input order. */
  orderBy(...keys: Ordering<S>): Query<S> {
    return this.#then({ orderBy: requiredOrder('orderBy', keys) });
  }

  /**
   * Continues an `orderBy` strictly after `row`, such as the last of the previous page. On a table,
   * the row's key tells it from others that tie with it.
   */
  after(row: Partial<Row<S>>): Query<S> {
    return new Query(this.#connection, CheckedPlan.of(continuedAfter(this.#checked.plan, row)));
  }

  /** The first `count` rows. After `orderBy`, it is a top-k rather than a whole sort. */
  limit(count: number): Query<S> {
    return this.#then({ limit: check.integer()(count, 'limit') });
  }

  /** All rows but the first `count`. */
  offset(count: number): Query<S> {
    return this.#then({ offset: check.integer()(count, 'offset') });
  }

  /** These rows and then the other's. Columns are matched by name. */
  concat<R extends S>(this: Query<NoInfer<R>>, other: Query<R>): Query<S>;
  /** Where the two differ in a column's type, the result has one that holds both. */
  concat<R extends Schema>(other: Query<R> & NoInfer<SameColumns<S, R>>): Query<Unified<S | R>>;
  concat(other: unknown): unknown {
    const { plan } = Query.#input(this.#connection, other, 'the argument of concat');
    return this.#then({ concat: plan });
  }

  /** One of each set of equal rows, in no set order. */
  distinct(): Query<S>;
  distinct(...columns: unknown[]): Query<S> {
    if (columns.length > 0) throw new TypeError('distinct takes no columns; use distinctBy');
    return this.#then({ distinct: { keys: null, keepsLast: false } });
  }

  /** One whole row of each set that agrees on these columns, in no set order. */
  distinctBy(columns: Name<S> | readonly Name<S>[], options?: DistinctOptions): Query<S> {
    const keys = requiredColumns('distinctBy', Array.isArray(columns) ? [...columns] : [columns]);
    const { keep } = check.checkOptions('distinctBy', options, {
      keep: check.oneOf('first', 'last'),
    });
    return this.#then({ distinct: { keys, keepsLast: keep === 'last' } });
  }

  /** Joins the rows for which a condition is true, giving the left columns and then the right. */
  join<R extends Schema, How extends JoinKind = 'inner', Suffix extends string = ''>(
    right: Query<R>,
    options: JoinOptions<JoinCondition<S, NoInfer<R>>, How, Suffix> &
      NoInfer<NoClash<S, R, never, How, Suffix>>,
  ): Query<Joined<S, R, never, How, Suffix>>;
  /** Joins on equal keys, giving the left columns and then the right. Null keys match nothing. */
  join<
    R extends Schema,
    const On extends JoinKeys,
    How extends JoinKind = 'inner',
    Suffix extends string = '',
  >(
    right: Query<R>,
    options: JoinOptions<On, How, Suffix> &
      NoInfer<{ on: ValidKeys<S, R, On> } & NoClash<S, R, On, How, Suffix>>,
  ): Query<Joined<S, R, On, How, Suffix>>;
  join(right: unknown, options: unknown): unknown {
    const input = Query.#input(this.#connection, right, 'the right side of join');
    return this.#then(joinStep(this.#checked, input, options));
  }

  /** Groups the rows that agree on these columns. Null keys form one group. */
  groupBy<Key extends Name<S>>(...columns: Key[]): Grouping<S, Key> {
    const keys = requiredColumns('groupBy', columns);
    return new Grouping(this.#connection, this.#checked, keys, (step) => this.#then(step));
  }

  /** One row of aggregates over all the rows, even if there are none. */
  aggregate<E extends Selection>(
    columns: (row: Columns<S>) => E,
  ): Query<Computed<E, true | 'empty'>> {
    const aggregates = columnsFrom('aggregate', columns, this.#checked.fields);
    return this.#then({ aggregate: { keys: [], columns: aggregates } });
  }

  /** The rows for which a synchronous function gives a truthy value. {@link where} is faster. */
  filter(predicate: (row: Row<S>) => unknown): Query<S> {
    return this.#then({ script: new Script('filter', predicate) });
  }

  /** The row of `schema` that a synchronous function makes of each row. */
  map<T extends Schema>(callback: (row: Row<S>) => NoInfer<NewRow<T>>, schema: T): Query<T> {
    return this.#then({ script: new Script('map', callback, schema) });
  }

  /** The rows of `schema` that a synchronous function or generator makes of each row. */
  flatMap<T extends Schema>(
    callback: (row: Row<S>) => Iterable<NoInfer<NewRow<T>>>,
    schema: T,
  ): Query<T> {
    return this.#then({ script: new Script('flatMap', callback, schema) });
  }

  /** The rows of `schema` that an async generator makes of all the rows. Each run calls it anew. */
  transform<T extends Schema>(
    callback: (rows: AsyncIterableIterator<Row<S>>) => AsyncIterable<NoInfer<NewRow<T>>>,
    schema: T,
  ): Query<T> {
    return this.#then({ script: new Script('transform', callback, schema) });
  }

  /** Runs the query now and keeps its rows, in order, for any number of later queries. */
  async materialize(options?: RunOptions): Promise<TempTable<S>> {
    const temp = await keepRows(this.#connection.engine, (output) =>
      this.finish('materialize', output, options),
    );
    return new TempTable(this.#connection, temp);
  }

  #then<Next extends Schema>(step: Step): Query<Next> {
    return new Query(this.#connection, this.#checked.with(step));
  }
}

/** A query over rows that {@link Query.materialize} has kept, spilled if memory is short. */
export class TempTable<S extends Schema = Schema> extends Query<S> implements AsyncDisposable {
  readonly #temp: Temp;

  /** @internal */
  constructor(connection: Connection, temp: Temp) {
    super(connection, CheckedPlan.of({ source: temp.source, steps: [] }));
    this.#temp = temp;
  }

  /** Frees the rows. Queries that are reading them finish, and later ones fail with `CLOSED`. */
  async close(): Promise<void> {
    this.#temp.drop();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
