import { availableParallelism, tmpdir, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { ioError } from './errors.js';
import { addon } from './native.js';
import * as check from './options.js';
import { Query } from './query/query.js';
import { RowSource, type Rows } from './run/row-source.js';
import { Runner } from './run/runner.js';
import { toFields, type NewRow, type Schema, type UnknownSchema } from './schema.js';

/** The resources that a database may use. */
export interface OpenOptions {
  /**
   * The budget for all native memory, at least 16 MiB. By default, a quarter of the container's
   * or machine's memory, at most 1 GiB.
   */
  memory?: check.Size;
  /** Engine threads. By default, the cores available to the process. */
  threads?: number;
  /** An existing folder to spill to. By default, the system's. */
  tempDir?: string | URL;
  /** How many bytes may be spilled at a time. By default, there is no cap. */
  maxSpill?: check.Size;
}

/** How a CSV file is laid out. */
export interface CsvOptions<S extends Schema = Schema> {
  /** The wanted columns, bound by header name. By default, all are inferred from the whole file. */
  schema?: S;
  /** One ASCII character. By default, it is found from the first row. */
  delimiter?: string;
  /** Whether the first row holds names, as by default. If not, a schema binds by position. */
  header?: boolean;
  /** Lines to pass over before the first row. */
  skip?: number;
  /** Unquoted cells that mean null, besides the empty one. */
  nulls?: readonly string[];
}

/** What a database is using. */
export interface Stats {
  /** Native memory, in bytes. */
  memory: { budget: number; used: number; peak: number };
  /** Bytes spilled since the database was opened. */
  spilledBytes: number;
  activeQueries: number;
  /** Always 0, since a temporary database has no snapshots. */
  oldestSnapshotMs: number;
}

/** One memory budget and one set of threads, shared by all its queries. Get one from {@link open}. */
export class Database implements AsyncDisposable {
  readonly #runner: Runner;

  /** @internal */
  constructor(runner: Runner) {
    this.#runner = runner;
  }

  /**
   * A query over objects. Properties that the schema leaves out are ignored. An iterator or a
   * stream can be read once; to run the query again, pass a function that makes a new one.
   */
  from<S extends Schema>(rows: Rows<NoInfer<NewRow<S>>>, schema: S): Query<S> {
    const source = new RowSource(rows, toFields(schema, 'schema'));
    return new Query(this.#runner, { source: { rows: source }, steps: [] });
  }

  /** A query over a CSV file. Nothing is read until it runs. */
  csv<S extends Schema = UnknownSchema>(path: string | URL, options?: CsvOptions<S>): Query<S> {
    const { schema, ...layout } = check.checkOptions('csv', options, {
      schema: toFields,
      delimiter: check.delimiter,
      header: check.boolean,
      skip: check.integer(),
      nulls: check.listOf(check.string),
    });
    const defaults = { delimiter: null, header: true, skip: 0, nulls: [] };
    const file = check.path(path, 'the input of csv');
    const csv = { path: file, columns: schema ?? null, ...defaults, ...layout };
    return new Query(this.#runner, { source: { csv }, steps: [] });
  }

  /** What the database is using now. */
  stats(): Stats {
    return { ...(JSON.parse(this.#runner.engine.stats()) as Stats), oldestSnapshotMs: 0 };
  }

  /** Rejects running queries with `CLOSED`, and resolves once everything is released. */
  close(): Promise<void> {
    return this.#runner.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

const MIN_BUDGET = 16 * 2 ** 20;
const MAX_DEFAULT_BUDGET = 2 ** 30;
const MAX_THREADS = 1024;

/** Opens a temporary database. */
export function open(...options: [] | [options: OpenOptions]): Promise<Database>;
export async function open(...args: unknown[]): Promise<Database> {
  const [first] = args;
  if (args.length > 0 && (first === undefined || first === '')) {
    throw new TypeError('open was given an empty path; for a temporary database, call open()');
  }
  if (typeof first === 'string' || first instanceof URL) {
    throw new TypeError('open cannot take a path, as database files are not supported yet');
  }
  const options = check.checkOptions('open', first, {
    memory: budget,
    threads: check.integer(1, MAX_THREADS),
    tempDir: folder,
    maxSpill: check.size,
  });
  const settings = {
    memory: options.memory ?? defaultBudget(),
    threads: options.threads ?? availableParallelism(),
    tempDir: options.tempDir ?? resolve(tmpdir()),
    maxSpill: options.maxSpill ?? null,
  };
  return new Database(new Runner(new (addon().Engine)(JSON.stringify(settings))));
}

function budget(value: unknown, name: string): number {
  const bytes = check.size(value, name);
  if (bytes < MIN_BUDGET) throw check.outOfRange(name, 'at least 16 MiB', value);
  return bytes;
}

function defaultBudget(): number {
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(MIN_BUDGET, Math.min(Math.floor(available / 4), MAX_DEFAULT_BUDGET));
}

/** Checked on opening, since the first spill may come an hour into a query. */
function folder(value: unknown, name: string): string {
  const path = check.path(value, name);
  try {
    const { statSync } = process.getBuiltinModule('node:fs');
    if (!statSync(path).isDirectory()) throw new Error('not a directory');
  } catch (error) {
    throw ioError(`use the ${name}`, path, error);
  }
  return path;
}
