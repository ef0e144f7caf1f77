// Rows cross to and from the engine in frames. A frame is little-endian, and each of its sections
// is padded to a multiple of 8 bytes:
//
//   u32 frameBytes, u32 rows
//   for each column:
//     if nullable:  u8[rows], 1 for null, over a value that is zero or empty
//     number:       f64[rows]
//     bigint:       i64[rows]
//     text, bytes:  u32 dataBytes, u32 encoding: 0 for ASCII or raw bytes, 1 for UTF-16, and
//                     2 for UTF-8, which only the engine sends, and only for a single row
//                   u32[rows], where each value ends, in code units
//                   the data

import { Memo } from '../memo.js';
import type { Field, TypeSpec } from '../plan.js';

export type Storage = 'number' | 'bigint' | 'text' | 'bytes';

export function storageOf(type: TypeSpec): Storage {
  switch (type.kind) {
    case 'bigint':
    case 'bytes':
      return type.kind;
    case 'string':
    case 'decimal':
    case 'date':
      return 'text';
    case 'timestamp':
      return type.unit === 'ms' ? 'number' : 'text';
    default:
      return 'number';
  }
}

export function padded(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

/** The size of a frame's header, and of a text or bytes column's. */
export const HEADER_BYTES = 8;

interface ArrayType<T> {
  new (buffer: ArrayBufferLike, offset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
}

/** Steps through the sections of frames, giving a view of each to read or to fill. */
export class Sections {
  readonly #bytes: Uint8Array;
  #offset = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get isAtEnd(): boolean {
    return this.#offset >= this.#bytes.length;
  }

  next<T>(Type: ArrayType<T>, length: number): T {
    const start = this.#bytes.byteOffset + this.#offset;
    this.#offset += padded(length * Type.BYTES_PER_ELEMENT);
    return new Type(this.#bytes.buffer, start, length);
  }

  nextBuffer(length: number): Buffer {
    return Buffer.from(this.#bytes.buffer, this.next(Uint8Array, length).byteOffset, length);
  }
}

/**
 * Compiles a function once for each schema. Code that names its properties keeps objects of one
 * shape and call sites of one type, and runs several times faster than a loop over columns.
 * `generate` must put a column's name in the code only through {@link quote}.
 */
export function compiler<F>(generate: (fields: Field[]) => string): (fields: Field[]) => F {
  const compiled = new Memo<F>();
  return (fields) =>
    compiled.get(
      JSON.stringify(fields),
      () => new Function(`'use strict'; return ${generate(fields)}`)() as F,
    );
}

export function quote(name: string): string {
  return JSON.stringify(name);
}
