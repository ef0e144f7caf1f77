import { columnsFrom, conditionFrom } from '../expression/callback.js';
import type { Columns, Condition } from '../expression/expr.js';
import * as check from '../options.js';
import type { Field, JoinKind, Output, Plan, Step, Survey } from '../plan.js';
import {
  writeCsv,
  type Destination,
  type WriteCsvOptions,
  type WriteResult,
} from '../run/csv-output.js';
import { Results } from '../run/results.js';
import { runOptions, type Run, type RunOptions } from '../run/run.js';
import { columnName, toSchema, type Name, type Row, type Schema } from '../schema.js';
import type { Connection } from '../store/connection.js';
import { continuedAfter } from './after.js';
import { describe, describeNext } from './describe.js';
import { collectRows, countRows, startQuery } from './execute.js';
import {
  joinStep,
  type Joined,
  type JoinKeys,
  type JoinOptions,
  type NoClash,
  type ValidKeys,
} from './join.js';
import { toSortKey, type Order } from './order.js';
import type {
  AsSchema,
  ByColumn,
  Computed,
  Extended,
  Picked,
  Renamed,
  Selection,
  Without,
} from './shapes.js';

/** Rows grouped by the columns `Key`, awaiting their aggregates. */
export interface Grouping<S extends Schema, Key extends Name<S>> {
  /** One row for each group, in no set order: its key, then the aggregates. */
  aggregate<E extends Selection>(
    columns: (row: Columns<S>) => E,
  ): Query<Extended<Picked<S, Key>, Computed<E>>>;
}

/** A lazy, immutable description of rows. Each step gives a new query; each result runs it anew. */
export class Query<S extends Schema = Schema> implements AsyncIterable<Row<S>> {
  readonly #connection: Connection;
  readonly #plan: Plan;
  readonly #fields: Field[] | null;

  /** @internal */
  constructor(connection: Connection, plan: Plan, fields = describe(plan)) {
    this.#connection = connection;
    this.#plan = plan;
    this.#fields = fields;
  }

  /** @internal The plan of `value`, if it is a query that `connection` can run. */
  static planOf(value: unknown, connection: Connection): Plan | undefined {
    return value instanceof Query && value.#connection === connection ? value.#plan : undefined;
  }

  /** The rows for which the condition is true: `where((r) => r.amount.gt(100))`. */
  where(condition: (row: Columns<S>) => Condition): Query<S> {
    return this.#then({ where: conditionFrom('where', condition, this.#fields) });
  }

  /** Just these columns, in this order. */
  select<C extends Name<S>>(...columns: C[]): Query<Picked<S, C>>;
  /** Just the columns that the callback computes. */
  select<E extends Selection>(columns: (row: Columns<S>) => E): Query<Computed<E>>;
  select(...columns: unknown[]): unknown {
    if (columns.length === 1 && typeof columns[0] === 'function') {
      return this.#then({ select: columnsFrom('select', columns[0], this.#fields) });
    }
    const names = atLeastOne('select', columns).map(columnName);
    return this.#then({ select: names.map((column) => [column, { column }]) });
  }

  /** Adds the columns that the callback computes. One whose name exists is replaced in place. */
  derive<E extends Selection>(columns: (row: Columns<S>) => E): Query<Extended<S, Computed<E>>> {
    return this.#then({ derive: columnsFrom('derive', columns, this.#fields) });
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

  /** Sorts the rows. Ties keep their input order. */
  orderBy(...keys: (Name<S> | Order<Name<S>>)[]): Query<S> {
    return this.#then({ orderBy: atLeastOne('orderBy', keys).map(toSortKey) });
  }

  /**
   * Continues an `orderBy` strictly after `row`, such as the last of the previous page. On a table,
   * the row's key tells it from others that tie with it.
   */
  after(row: Partial<Row<S>>): Query<S> {
    return new Query(this.#connection, continuedAfter(this.#plan, row));
  }

  /** The first `count` rows. After `orderBy`, it is a top-k rather than a whole sort. */
  limit(count: number): Query<S> {
    return this.#then({ limit: check.integer()(count, 'limit') });
  }

  /** All rows but the first `count`. */
  offset(count: number): Query<S> {
    return this.#then({ offset: check.integer()(count, 'offset') });
  }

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
  ): Query<Joined<S, R, On, How, Suffix>> {
    if (!(right instanceof Query))
      throw check.wrongType('the right side of join', 'a query', right);
    if (right.#connection !== this.#connection) {
      throw new TypeError('both sides of a join must come from the same database');
    }
    return this.#then(joinStep(right.#plan, options));
  }

  /** Groups the rows that agree on these columns. Null keys form one group. */
  groupBy<Key extends Name<S>>(...columns: Key[]): Grouping<S, Key> {
    const keys = atLeastOne('groupBy', columns).map(columnName);
    // Describing a projection of the keys makes an unknown one throw at this call.
    this.select(...new Set(columns));
    return { aggregate: (aggregates) => this.#aggregate(keys, aggregates) };
  }

  /** One row of aggregates over all the rows, even if there are none. */
  aggregate<E extends Selection>(
    columns: (row: Columns<S>) => E,
  ): Query<Computed<E, true | 'empty'>> {
    return this.#aggregate([], columns);
  }

  /** The rows, one at a time. Leaving the loop frees all that the query holds. */
  [Symbol.asyncIterator](): AsyncIterableIterator<Row<S>> {
    return this.rows();
  }

  /** The same as iterating the query, with options. */
  rows(options?: RunOptions): AsyncIterableIterator<Row<S>> {
    return new Results(this.#starter('rows', 'rows', options), (batch) => batch as Row<S>[]);
  }

  /** The rows in arrays, none of them empty. It is faster than a row at a time. */
  batches(options?: RunOptions): AsyncIterableIterator<Row<S>[]> {
    return new Results(this.#starter('batches', 'rows', options), (batch) => [batch as Row<S>[]]);
  }

  /** All the rows. They are on the JavaScript heap, outside the budget. */
  toArray(options?: RunOptions): Promise<Row<S>[]> {
    return this.#collect('toArray', options);
  }

  /** The first row, or `undefined` if there is none. */
  async first(options?: RunOptions): Promise<Row<S> | undefined> {
    const [row] = await this.limit(1).#collect('first', options);
    return row;
  }

  /** The number of rows. */
  async count(options?: RunOptions): Promise<number> {
    return countRows(this.#connection, this.#plan, runOptions('count', options));
  }

  /** The column types, fit to be a `schema` option. Inferring them reads the whole input. */
  async schema(options?: RunOptions): Promise<S> {
    return toSchema((await this.#finish('schema', 'schema', options)).fields) as S;
  }

  /** The column names, in order. It reads no further than the first row of a file. */
  async columns(options?: RunOptions): Promise<string[]> {
    return (await this.#finish('columns', 'names', options)).fields.map(({ name }) => name);
  }

  /** @internal The layout of a CSV source with no schema, and the types of `columns`. */
  async survey(columns: string[], options?: RunOptions): Promise<Survey> {
    return (await this.#finish('survey', { survey: columns }, options)).survey!;
  }

  /** Writes CSV to a file, which appears only when it is complete, or to a Node or web stream. */
  writeCsv(to: Destination, options?: WriteCsvOptions): Promise<WriteResult> {
    const start = (output: Output, run: RunOptions) =>
      startQuery(this.#connection, this.#plan, output, run);
    return this.#connection.read(writeCsv(to, options, start));
  }

  #then<Next extends Schema>(step: Step): Query<Next> {
    const plan = { source: this.#plan.source, steps: [...this.#plan.steps, step] };
    return new Query(this.#connection, plan, describeNext(plan, this.#fields));
  }

  #aggregate<Next extends Schema>(keys: string[], callback: unknown): Query<Next> {
    const columns = columnsFrom('aggregate', callback, this.#fields);
    return this.#then({ aggregate: { keys, columns } });
  }

  /** Checks the options now, and starts the run when called. */
  #starter(caller: string, output: Output, options: unknown): () => Run {
    const checked = runOptions(caller, options);
    return () => startQuery(this.#connection, this.#plan, output, checked);
  }

  async #collect(caller: string, options: unknown): Promise<Row<S>[]> {
    const checked = runOptions(caller, options);
    return (await collectRows(this.#connection, this.#plan, this.#fields, checked)) as Row<S>[];
  }

  #finish(caller: string, output: Output, options: unknown): Promise<Run> {
    return this.#connection.read(this.#starter(caller, output, options)().finish());
  }
}

function atLeastOne<T>(step: string, columns: T[]): T[] {
  if (columns.length === 0) throw new TypeError(`${step} needs at least one column`);
  return columns;
}
