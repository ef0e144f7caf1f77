import { RowFormat } from './frames/row-format.js';
import * as check from './options.js';
import type { FileSource, Task } from './plan.js';
import { CheckedPlan } from './query/describe.js';
import type { Ordering } from './query/order.js';
import { Query } from './query/query.js';
import type { Unified } from './query/shapes.js';
import { RowSource, type Rows } from './run/row-source.js';
import { NO_PROGRESS, runOptions, type RunOptions } from './run/run.js';
import {
  toFields,
  type ColumnType,
  type NewRow,
  type Schema,
  type UnknownSchema,
} from './schema.js';
import { arrowSource } from './sources/arrow.js';
import { csvSource, type CsvOptions } from './sources/csv.js';
import type { Input, SchemaOptions } from './sources/input.js';
import { linesSource, type Lines, type LinesOptions } from './sources/lines.js';
import { ndjsonSource, type NdjsonOptions } from './sources/ndjson.js';
import { parquetSource } from './sources/parquet.js';
import type { Connection } from './store/connection.js';
import type { Transaction } from './store/transaction.js';
import { Catalog } from './tables/catalog.js';
import {
  defineList,
  defineTable,
  type LargeListOptions,
  type TableOptions,
} from './tables/definition.js';
import type { KeyNames } from './tables/key.js';
import { LargeList } from './tables/large-list.js';
import type { ElementSchema } from './tables/list.js';
import { Table } from './tables/table.js';

/** What a database is using. */
export interface Stats {
  /** Native memory, in bytes. `cached` is the part of `used` that holds stored pages. */
  memory: { budget: number; used: number; peak: number; cached: number };
  /** Bytes spilled since the database was opened. */
  spilledBytes: number;
  activeQueries: number;
  /** The age of the oldest snapshot that a query holds. The file reuses no space freed since. */
  oldestSnapshotMs: number;
}

type SchemaOf<Q> = Q extends Query<infer S> ? S : never;

/** Tables, and one memory budget and set of threads for all its queries. Get one from {@link open}. */
export class Database implements AsyncDisposable {
  readonly #connection: Connection;
  readonly #tables: Catalog;
  readonly #lists: Catalog;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
    this.#tables = new Catalog(connection, 'table');
    this.#lists = new Catalog(connection, 'large list');
  }

  /**
   * A query over objects. Properties that the schema leaves out are ignored. An iterator or a
   * stream can be read once; to run the query again, pass a function that makes a new one.
   */
  from<S extends Schema>(rows: Rows<NoInfer<NewRow<S>>>, schema: S): Query<S> {
    const source = new RowSource('from', rows, new RowFormat(toFields(schema, 'schema'), 'loose'));
    return new Query(this.#connection, CheckedPlan.of({ source: { rows: source }, steps: [] }));
  }

  /** A query over CSV. Nothing is read until it runs. */
  csv<S extends Schema = UnknownSchema>(input: Input, options?: CsvOptions<S>): Query<S> {
    return this.#reading(csvSource(input, options));
  }

  /** A query over lines that each hold a JSON object. A missing key is null. */
  ndjson<S extends Schema = UnknownSchema>(input: Input, options?: NdjsonOptions<S>): Query<S> {
    return this.#reading(ndjsonSource(input, options));
  }

  /** A query with a row for each line of text. LF, CRLF and CR each end one. */
  lines<HasOffset extends boolean = false>(
    input: Input,
    options?: LinesOptions<HasOffset>,
  ): Query<Lines<HasOffset>> {
    return this.#reading(linesSource(input, options));
  }

  /** A query over Parquet. It reads only the columns and the row groups that it needs. */
  parquet<S extends Schema = UnknownSchema>(input: Input, options?: SchemaOptions<S>): Query<S> {
    return this.#reading(parquetSource(input, options));
  }

  /** A query over Arrow IPC, in the file or the stream format. */
  arrow<S extends Schema = UnknownSchema>(input: Input, options?: SchemaOptions<S>): Query<S> {
    return this.#reading(arrowSource(input, options));
  }

  /**
   * Merges queries that are each sorted in this order. Ties go to the earlier query, and one that
   * is out of order fails with `BAD_INPUT`.
   */
  merge<S extends Schema>(queries: readonly Query<S>[], ...order: Ordering<NoInfer<S>>): Query<S>;
  /** Where the queries differ in a column's type, the result has one that holds them all. */
  merge<Q extends Query>(
    queries: readonly Q[],
    ...order: Ordering<NoInfer<SchemaOf<Q>>>
  ): Query<Unified<SchemaOf<Q>>>;
  merge(queries: unknown, ...order: unknown[]): unknown {
    return Query.merge(this.#connection, queries, order);
  }

  /**
   * Creates a table, or checks it against the stored one. New indexes and new nullable columns are
   * added, and stored ones that are left out are kept. Any other difference is an error.
   */
  table<S extends Schema, const K extends KeyNames<S> | undefined = undefined>(
    name: string,
    schema: S,
    options?: TableOptions<NoInfer<S>, K>,
  ): Promise<Table<S, K>>;
  /** Opens a table that exists, with the columns and the key that it is stored with. */
  table(name: string): Promise<Table<UnknownSchema, string>>;
  async table(name: string, schema?: unknown, options?: unknown): Promise<unknown> {
    if (schema === undefined && options === undefined)
      return new Table(await this.#tables.open(name));
    return new Table(await this.#tables.ensure(...defineTable(name, schema, options)));
  }

  /** The names of the tables, in order. */
  tables(): string[] {
    return this.#tables.names();
  }

  /** Removes a table with its rows and indexes, and resolves to whether it existed. */
  dropTable(name: string): Promise<boolean> {
    return this.#tables.drop(name);
  }

  /** Creates a large list, or checks it against the stored one, as {@link table} does. */
  largeList<
    O extends ColumnType,
    E extends Schema | ColumnType,
    const K extends KeyNames<ElementSchema<E>> | undefined = undefined,
  >(name: string, options: LargeListOptions<O, E, K>): Promise<LargeList<O, E, K>>;
  /** Opens a large list that exists, as it is stored. */
  largeList(name: string): Promise<LargeList<ColumnType<'unknown'>, UnknownSchema, string>>;
  async largeList(name: string, options?: unknown): Promise<unknown> {
    if (options === undefined) return new LargeList(await this.#lists.open(name));
    return new LargeList(await this.#lists.ensure(defineList(name, options)));
  }

  /** The names of the large lists, in order. */
  largeLists(): string[] {
    return this.#lists.names();
  }

  /** Removes a large list with every owner's elements, and resolves to whether it existed. */
  dropLargeList(name: string): Promise<boolean> {
    return this.#lists.drop(name);
  }

  /**
   * Commits all the writes that `body` starts, or none, and resolves to its result. Every call in
   * its async context joins it, awaited or not. A throw, or a failed write, undoes all of it.
   */
  transaction<T>(body: (transaction: Transaction) => T | PromiseLike<T>): Promise<T> {
    return this.#connection.transaction(body);
  }

  /** Copies the last commit to a new database file, while the database stays in use. */
  async backup(path: string | URL, options?: RunOptions): Promise<void> {
    await this.#perform(
      { backup: check.path(path, 'the path of backup') },
      runOptions('backup', options),
    );
  }

  /** Resolves if every page and index is sound, and otherwise rejects with `CORRUPT`. */
  async verify(options?: RunOptions): Promise<void> {
    await this.#perform('verify', runOptions('verify', options));
  }

  /** Gives the file's free space back. It fails with `LOCKED` unless the database is idle. */
  async compact(options?: RunOptions): Promise<void> {
    const { signal, onProgress } = runOptions('compact', options);
    await this.#connection.compact(signal);
    onProgress?.({ ...NO_PROGRESS });
  }

  /** What the database is using now. */
  stats(): Stats {
    return JSON.parse(this.#connection.engine.stats()) as Stats;
  }

  /** Finishes accepted writes, rejects running queries with `CLOSED`, and releases everything. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #reading<S extends Schema>(file: FileSource): Query<S> {
    return new Query(this.#connection, CheckedPlan.of({ source: { file }, steps: [] }));
  }

  #perform(task: Task, options: RunOptions): Promise<unknown> {
    const { queries } = this.#connection.scope();
    return this.#connection.start({ task, transaction: false }, options).enrol(queries).finish();
  }
}
