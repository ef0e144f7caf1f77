import * as check from '../options.js';
import type { Output, Survey } from '../plan.js';
import { openCursor, type Cursor } from '../run/cursor.js';
import type { Destination, Start, WriteOptions, WriteResult } from '../run/file-output.js';
import { Results } from '../run/results.js';
import { RUN_OPTIONS, runOptions, type Run, type RunOptions } from '../run/run.js';
import { toSchema, type Row, type Schema } from '../schema.js';
import { writeArrow, type WriteArrowOptions } from '../sources/arrow.js';
import { writeCsv, type WriteCsvOptions } from '../sources/csv.js';
import { writeNdjson, type WriteNdjsonOptions } from '../sources/ndjson.js';
import { writeParquet } from '../sources/parquet.js';
import type { Connection } from '../store/connection.js';
import type { CheckedPlan } from './describe.js';
import { collectRows, countRows, startQuery } from './execute.js';
import { printable, type ExplainOptions, type PlanNode } from './explain.js';

/** The results of a query. Each runs it anew. */
export abstract class Runnable<S extends Schema> implements AsyncIterable<Row<S>> {
  readonly #connection: Connection;
  readonly #checked: CheckedPlan;

  /** @internal */
  constructor(connection: Connection, checked: CheckedPlan) {
    this.#connection = connection;
    this.#checked = checked;
  }

  /** The rows, one at a time. Leaving the loop frees all that the query holds. */
  [Symbol.asyncIterator](): AsyncIterableIterator<Row<S>> {
    return this.rows();
  }

  /** The same as iterating the query, with options. */
  rows(options?: RunOptions): AsyncIterableIterator<Row<S>> {
    return new Results(this.starter('rows', 'rows', options), (batch) => batch as Row<S>[]);
  }

  /** The rows in arrays, none of them empty. It is faster than a row at a time. */
  batches(options?: RunOptions): AsyncIterableIterator<Row<S>[]> {
    return new Results(this.starter('batches', 'rows', options), (batch) => [batch as Row<S>[]]);
  }

  /** All the rows. They are on the JavaScript heap, outside the budget. */
  toArray(options?: RunOptions): Promise<Row<S>[]> {
    return this.#collect('toArray', this.#checked, options);
  }

  /** The first row, or `undefined` if there is none. */
  async first(options?: RunOptions): Promise<Row<S> | undefined> {
    const [row] = await this.#collect('first', this.#checked.with({ limit: 1 }), options);
    return row;
  }

  /** The number of rows. */
  async count(options?: RunOptions): Promise<number> {
    return countRows(this.#connection, this.#checked.plan, runOptions('count', options));
  }

  /** The column types, fit to be a `schema` option. Inferring them reads the whole input. */
  async schema(options?: RunOptions): Promise<S> {
    return toSchema((await this.finish('schema', 'schema', options)).fields) as S;
  }

  /** The column names, in order. It reads no further than the first row of a file. */
  async columns(options?: RunOptions): Promise<string[]> {
    return (await this.finish('columns', 'names', options)).fields.map(({ name }) => name);
  }

  /** @internal The layout of a CSV source with no schema, and the types of `columns`. */
  async survey(columns: string[], options?: RunOptions): Promise<Survey> {
    return (await this.finish('survey', { survey: columns }, options)).survey!;
  }

  /** Writes CSV to a file, which appears only when it is complete, or to a Node or web stream. */
  writeCsv(to: Destination, options?: WriteCsvOptions): Promise<WriteResult> {
    return this.#write((start) => writeCsv(to, options, start));
  }

  /** The same for NDJSON, a JSON object on each line. */
  writeNdjson(to: Destination, options?: WriteNdjsonOptions): Promise<WriteResult> {
    return this.#write((start) => writeNdjson(to, options, start));
  }

  /** Writes Parquet, to a file or a stream as `writeCsv` does. */
  writeParquet(to: Destination, options?: WriteOptions): Promise<WriteResult> {
    return this.#write((start) => writeParquet(to, options, start));
  }

  /** Writes Arrow IPC, to a file or a stream as `writeCsv` does. */
  writeArrow(to: Destination, options?: WriteArrowOptions): Promise<WriteResult> {
    return this.#write((start) => writeArrow(to, options, start));
  }

  /** An iterator with `hasNext`, `mark` and `reset`. Close it when it is no longer needed. */
  async cursor(options?: RunOptions): Promise<Cursor<Row<S>>> {
    const start = this.starter('cursor', { cursor: { pages: null } }, options);
    return this.#connection.read(openCursor(start()));
  }

  /** The plan that the engine would run. With `analyze` it runs, and each step has its figures. */
  async explain(options?: ExplainOptions): Promise<PlanNode> {
    const { analyze = false, ...run } = check.checkOptions('explain', options, {
      analyze: check.boolean,
      ...RUN_OPTIONS,
    });
    return printable((await this.finish('explain', { explain: { analyze } }, run)).plan!);
  }

  /** @internal Checks the options now, and starts the run when called. */
  protected starter(caller: string, output: Output, options: unknown): () => Run {
    const checked = runOptions(caller, options);
    return () => startQuery(this.#connection, this.#checked.plan, output, checked);
  }

  /** @internal Runs the query to its end, for an output that has no rows. */
  protected finish(caller: string, output: Output, options: unknown): Promise<Run> {
    return this.#connection.read(this.starter(caller, output, options)().finish());
  }

  #write(write: (start: Start) => Promise<WriteResult>): Promise<WriteResult> {
    const start: Start = (output, run) =>
      startQuery(this.#connection, this.#checked.plan, output, run);
    return this.#connection.read(write(start));
  }

  async #collect(
    caller: string,
    { plan, fields }: CheckedPlan,
    options: unknown,
  ): Promise<Row<S>[]> {
    const checked = runOptions(caller, options);
    return (await collectRows(this.#connection, plan, fields, checked)) as Row<S>[];
  }
}
