import { show, SpillwayError } from '../errors.js';
import type { Field } from '../plan.js';
import { compiler, HEADER_BYTES, padded, quote, Sections, storageOf } from './layout.js';
import { ruleFor, type Rule } from './rules.js';
import { stagingFor, type Staging } from './staging.js';

/** The room in a frame for values of fixed size, and again for text and bytes. */
const ROOM = 64 * 1024;

interface Column extends Rule {
  nulls: Uint8Array | undefined;
  staging: Staging;
}

/**
 * Checks a row and stages it at `index`. Gives the length of its text and bytes, or -1, having
 * staged nothing, if that is more than `room`.
 */
type Stage = (row: object, index: number, room: number) => number;

type Misfit = (column: number, value: unknown) => Error;

/** Gathers the rows of one source into frames. */
export class Encoder {
  readonly #fields: Field[];
  readonly #columns: Column[];
  readonly #capacity: number;
  readonly #stage: Stage;
  #buffer = Buffer.alloc(0);
  #count = 0;
  #room = ROOM;
  #flushed = 0;

  /** `length` is the number of rows to expect, if known, which keeps a small source cheap. */
  constructor(fields: Field[], length: number | null) {
    this.#fields = fields;
    this.#capacity = Math.min(Math.ceil(ROOM / (8 * fields.length)), length || Infinity);
    this.#columns = fields.map(({ type, nullable }) => ({
      ...ruleFor(type),
      nulls: nullable ? new Uint8Array(this.#capacity) : undefined,
      staging: stagingFor(storageOf(type), this.#capacity),
    }));
    this.#stage = stageFor(fields)(this.#columns, (column, value) => this.#misfit(column, value));
  }

  /** The rows gathered since the last frame. */
  get count(): number {
    return this.#count;
  }

  /** Adds a row, or gives false if it must wait for the next frame. An empty frame takes any row. */
  add(row: unknown): boolean {
    if (this.#count === this.#capacity) return false;
    if (typeof row !== 'object' || row === null || row instanceof Promise) throw this.#notARow(row);
    const length = this.#stage(row, this.#count, this.#count === 0 ? Infinity : this.#room);
    if (length < 0) return false;
    this.#room -= length;
    this.#count++;
    return true;
  }

  /** The gathered rows as a frame, which is valid until the next call. */
  flush(): Uint8Array {
    const count = this.#count;
    const size = this.#columns.reduce(
      (total, { nulls, staging }) => total + (nulls ? padded(count) : 0) + staging.measure(count),
      HEADER_BYTES,
    );
    if (size > this.#buffer.length) this.#buffer = Buffer.alloc(size + Math.min(size, ROOM));

    const frame = new Sections(this.#buffer);
    frame.next(Uint32Array, 2).set([size, count]);
    for (const { nulls, staging } of this.#columns) {
      if (nulls) frame.next(Uint8Array, count).set(nulls.subarray(0, count));
      staging.flush(frame, count);
    }
    this.#flushed += count;
    this.#count = 0;
    this.#room = ROOM;
    return this.#buffer.subarray(0, size);
  }

  get #row(): number {
    return this.#flushed + this.#count + 1;
  }

  #notARow(value: unknown): Error {
    const message = `row ${this.#row}: expected an object, found ${show(value)}`;
    return new SpillwayError('BAD_INPUT', message, { row: this.#row });
  }

  #misfit(index: number, value: unknown): Error {
    const place = { row: this.#row, column: this.#fields[index]!.name };
    const fault = `expected ${this.#columns[index]!.expected}, found ${show(value)}`;
    return new SpillwayError(
      'BAD_INPUT',
      `row ${place.row}, column ${show(place.column)}: ${fault}`,
      place,
    );
  }
}

const stageFor = compiler<(columns: Column[], misfit: Misfit) => Stage>((fields) => {
  const each = (code: (field: Field, c: number) => string) => fields.map(code).join('\n');
  return `(columns, misfit) => {
    ${each((_, c) => `const { fits: fits${c}, convert: convert${c}, nulls: nulls${c}, staging: staging${c} } = columns[${c}];`)}
    return (row, index, room) => {
      let length = 0;
      ${each(checkCode)}
      if (length > room) return -1;
      ${each(putCode)}
      return length;
    };
  }`;
});

function checkCode({ name, type, nullable }: Field, c: number): string {
  // A class's getters are values, but what every object inherits is not.
  const guard = name in Object.prototype ? `!Object.hasOwn(row, ${quote(name)}) ? undefined :` : '';
  const hasLength = ['text', 'bytes'].includes(storageOf(type));
  return `const value${c} = ${guard} row[${quote(name)}];
    ${nullable ? `if (value${c} != null)` : ''} {
      if (!fits${c}(value${c})) throw misfit(${c}, value${c});
      ${hasLength ? `length += value${c}.length;` : ''}
    }`;
}

function putCode({ type, nullable }: Field, c: number): string {
  const stored = ruleFor(type).convert ? `convert${c}(value${c})` : `value${c}`;
  const put = `staging${c}.put(index, ${stored});`;
  if (!nullable) return put;
  return `if (value${c} == null) { nulls${c}[index] = 1; staging${c}.putBlank(index); }
    else { nulls${c}[index] = 0; ${put} }`;
}
