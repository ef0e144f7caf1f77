import type { Readable } from 'node:stream';
import { ignore } from '../errors.js';
import type { RowFormat } from '../frames/row-format.js';
import * as check from '../options.js';
import type { Field, RowsSource } from '../plan.js';
import { Inlet, type Pass } from './inlet.js';

type AnyIterable<T> = Iterable<T> | AsyncIterable<T>;

/** Objects for a query to read. A function is called anew for each run. */
export type Rows<T> = AnyIterable<T> | (() => AnyIterable<T> | Promise<AnyIterable<T>>);

/** Iterators and streams that have been read. A second pass would find them empty. */
const spent = new WeakSet<object>();

/** A source of objects. It sits in a plan as the engine's `RowsSource`, and hides the rows. */
export class RowSource implements RowsSource {
  /** Each run numbers its own. */
  readonly inlet = 0;
  readonly #format: RowFormat;
  readonly #caller: string;
  readonly #rows: Rows<unknown>;

  constructor(caller: string, rows: unknown, format: RowFormat) {
    this.#caller = caller;
    this.#rows = typeof rows === 'function' ? (rows as Rows<unknown>) : iterable(caller, rows);
    this.#format = format;
    holdErrors(rows);
  }

  get columns(): Field[] {
    return this.#format.fields;
  }

  get length(): number | null {
    if (Array.isArray(this.#rows)) return this.#rows.length;
    return this.#rows instanceof Set ? this.#rows.size : null;
  }

  toJSON(): RowsSource {
    return { inlet: this.inlet, columns: this.columns, length: this.length };
  }

  feeder(): Inlet {
    return new Inlet(this.#format, () => openPass(this.#caller, this.#rows));
  }
}

export async function openPass(caller: string, given: Rows<unknown>): Promise<Pass> {
  const rows = typeof given === 'function' ? iterable(caller, await given()) : given;
  if (check.hasMethod(rows, 'pipe') || check.hasMethod(rows, 'getReader')) spend(rows);
  return Symbol.asyncIterator in rows
    ? { rows, isAsync: true, iterator: spend(rows[Symbol.asyncIterator]()) }
    : { rows, isAsync: false, iterator: spend(rows[Symbol.iterator]()) };
}

function iterable(caller: string, rows: unknown): AnyIterable<unknown> {
  if (check.hasMethod(rows, Symbol.iterator) || check.hasMethod(rows, Symbol.asyncIterator)) {
    return rows as AnyIterable<unknown>;
  }
  throw check.wrongType(`the rows of ${caller}`, 'an iterable or an async iterable', rows);
}

/** Unheard, a stream's error before the first read would end the process. Reading reports it. */
export function holdErrors(source: unknown): void {
  if (check.hasMethod(source, 'on')) (source as NodeJS.EventEmitter).on('error', ignore);
}

/** Whether other code has read a stream to its end, or is letting its data go by. */
function isDrained(source: object): boolean {
  const stream = source as Readable;
  if (!check.hasMethod(source, 'getReader')) {
    return stream.readableEnded || (stream.readableFlowing === true && stream.readableDidRead);
  }
  const { Readable, isErrored, isReadable } = process.getBuiltinModule('node:stream');
  return Readable.isDisturbed(stream) && !isReadable(stream) && !isErrored(stream);
}

export function spend<T extends object>(oneShot: T): T {
  if (spent.has(oneShot) || isDrained(oneShot)) {
    throw new TypeError(
      'an iterator or a stream can be read only once, and this one has already been read; ' +
        'pass an array, or a function that makes a new one',
    );
  }
  spent.add(oneShot);
  return oneShot;
}
