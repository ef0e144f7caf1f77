// What the sources of all formats share: where the bytes come from, and what becomes of bad rows.

import { types } from 'node:util';
import * as check from '../options.js';
import type { Field, FileSource, Format } from '../plan.js';
import { ByteInlet, type Chunks } from '../run/byte-inlet.js';
import { Rejects, type BadRow } from '../run/rejects.js';
import { holdErrors } from '../run/row-source.js';
import type { Feeder } from '../run/run.js';
import { toFields, type Schema } from '../schema.js';

/** A path or a file URL, a list of them, bytes, or a Node or web stream. */
export type Input = string | URL | readonly (string | URL)[] | Uint8Array | Chunks;

/** The options of a format that has typed columns. */
export interface SchemaOptions<S extends Schema = Schema> {
  /** The wanted columns, bound by name. By default, all are read, with types that hold throughout. */
  schema?: S;
}

/** The options of a format of text. */
export interface TextOptions {
  /** A label such as `'windows-1252'`. By default it is UTF-8, or what a byte-order mark says. */
  encoding?: string;
  /** `'fail'` by default. A function gets each bad row in order, is awaited, and skips it. */
  onBadRow?: 'fail' | 'skip' | ((row: BadRow) => unknown);
}

export const SCHEMA_OPTIONS = { schema: toFields };

export const TEXT_OPTIONS = {
  encoding(value: unknown, name: string): string {
    const label = check.string(value, name);
    try {
      return new TextDecoder(label).encoding;
    } catch {
      throw check.outOfRange(name, "a label of the Encoding Standard, such as 'latin1'", value);
    }
  },
  onBadRow(value: unknown, name: string): NonNullable<TextOptions['onBadRow']> {
    if (value === 'fail' || value === 'skip') return value;
    if (typeof value === 'function') return value as (row: BadRow) => unknown;
    throw check.wrongType(name, "'fail', 'skip' or a function", value);
  },
};

type Shared = TextOptions & { schema?: Field[] };

/** A file in a plan. It sits there as the engine's `FileSource`, and hides the user's objects. */
export class FileInput implements FileSource {
  readonly origin: FileSource['origin'];
  readonly columns: Field[] | null;
  readonly encoding: string | null;
  readonly onBadRow: FileSource['onBadRow'];
  readonly format: Format;
  readonly #bytes: Uint8Array | Chunks | undefined;
  readonly #report: ((row: BadRow) => unknown) | undefined;

  constructor(caller: string, input: unknown, format: Format, options: Shared) {
    const { schema = null, encoding = null, onBadRow = 'fail' } = options;
    if (types.isUint8Array(input) || check.hasMethod(input, Symbol.asyncIterator)) {
      this.#bytes = input as Uint8Array | Chunks;
      this.origin = { stream: { name: nameOf(this.#bytes), inlet: 0 } };
      holdErrors(input);
    } else {
      this.origin = { paths: pathsOf(input, `the input of ${caller}`) };
    }
    this.#report = typeof onBadRow === 'function' ? onBadRow : undefined;
    this.onBadRow = typeof onBadRow === 'function' ? { report: 0 } : onBadRow;
    this.format = format;
    this.columns = schema;
    this.encoding = encoding;
  }

  /** The source for one run. `enlist` gives a feeder's inlet. */
  attach(enlist: (make: () => Feeder) => number): FileSource {
    const source: FileSource = { ...this };
    const [origin, bytes, report] = [this.origin, this.#bytes, this.#report];
    const name = 'stream' in origin ? origin.stream.name : origin.paths[0]!;
    if ('stream' in origin || (origin.paths.length === 1 && isPipe(name))) {
      source.origin = {
        stream: { name, inlet: enlist(() => new ByteInlet(name, bytes, this.encoding)) },
      };
    }
    if (report) source.onBadRow = { report: enlist(() => new Rejects(report)) };
    return source;
  }
}

function pathsOf(input: unknown, name: string): string[] {
  if (typeof input === 'string' || input instanceof URL) return [check.path(input, name)];
  if (!Array.isArray(input))
    throw check.wrongType(name, 'a path, a list of paths, bytes or a stream', input);
  if (input.length === 0)
    throw new RangeError(`${name} must be one path or more, not an empty list`);
  return check.listOf(check.path)(input, name);
}

function nameOf(bytes: Uint8Array | Chunks): string {
  if (types.isUint8Array(bytes)) return '(bytes)';
  const { path, fd } = bytes as { path?: unknown; fd?: unknown };
  if (typeof path === 'string') return path;
  return fd === 0 ? '(standard input)' : '(stream)';
}

/** The engine reads only regular files, and reports a path that cannot be read. */
function isPipe(path: string): boolean {
  try {
    const stats = process.getBuiltinModule('node:fs').statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    return false;
  }
}
