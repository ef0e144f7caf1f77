import { availableParallelism, tmpdir, totalmem } from 'node:os';
import { dirname, resolve } from 'node:path';
import { Database } from './database.js';
import { ioError } from './errors.js';
import { addon } from './native.js';
import * as check from './options.js';
import { Connection } from './store/connection.js';

/** How a database is opened, and the resources that it may use. */
export interface OpenOptions {
  /**
   * The budget for all native memory, at least 16 MiB. By default, a quarter of the container's
   * or machine's memory, at most 1 GiB.
   */
  memory?: check.Size;
  /** Engine threads. By default, the cores available to the process. */
  threads?: number;
  /** An existing folder to spill to. By default, the database's own, or else the system's. */
  tempDir?: string | URL;
  /** How many bytes may be spilled at a time. By default, there is no cap. */
  maxSpill?: check.Size;
  /** Whether to make the file if it is missing, as by default unless `readOnly`. */
  create?: boolean;
  /** Refuses writes with `READ_ONLY`. */
  readOnly?: boolean;
  /** Lets other processes that also pass `shared` have the file open at the same time. */
  shared?: boolean;
  /** How many milliseconds a write waits behind an idle transaction. By default, 30,000. */
  lockTimeout?: number;
}

const MIN_BUDGET = 16 * 2 ** 20;
const MAX_DEFAULT_BUDGET = 2 ** 30;
const MAX_THREADS = 1024;
const DEFAULT_LOCK_TIMEOUT_MS = 30_000;

/** Opens a database file, creating it if it is missing. */
export function open(path: string | URL, options?: OpenOptions): Promise<Database>;
/** Opens a temporary database, whose tables last until it is closed. */
export function open(...options: [] | [options: OpenOptions]): Promise<Database>;
export async function open(...args: unknown[]): Promise<Database> {
  const [first, second] = args;
  if (args.length > 0 && (first === undefined || first === '')) {
    throw new TypeError('open was given an empty path; for a temporary database, call open()');
  }
  const hasPath = typeof first === 'string' || first instanceof URL || second !== undefined;
  const path = hasPath ? check.path(first, 'the path of open') : null;
  const { lockTimeout = DEFAULT_LOCK_TIMEOUT_MS, ...options } = check.checkOptions(
    'open',
    hasPath ? second : first,
    {
      memory: budget,
      threads: check.integer(1, MAX_THREADS),
      tempDir: folder,
      maxSpill: check.size,
      create: check.boolean,
      readOnly: check.boolean,
      shared: check.boolean,
      lockTimeout: (value, name) => (value === Infinity ? value : check.integer()(value, name)),
    },
  );
  const settings = {
    path,
    memory: options.memory ?? defaultBudget(),
    threads: options.threads ?? availableParallelism(),
    tempDir: options.tempDir ?? (path === null ? resolve(tmpdir()) : dirname(path)),
    maxSpill: options.maxSpill ?? null,
    create: !options.readOnly && (options.create ?? true),
    readOnly: options.readOnly ?? false,
    shared: options.shared ?? false,
  };
  const connection = new Connection(new (addon().Engine)(JSON.stringify(settings)), lockTimeout);
  try {
    if (path !== null) await connection.commands.send('open');
  } catch (error) {
    await connection.close();
    throw error;
  }
  return new Database(connection);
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
