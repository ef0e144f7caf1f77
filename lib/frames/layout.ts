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
import type { TypeSpec } from '../plan.js';

export type Storage = 'number' | 'bigint' | 'text' | 'bytes';

export function storageOf(type: TypeSpec): Storage {
  switch (type.kind) {
    case 'bigint':
    case 'bytes':
      return type.kind;
    case 'null':
    case 'boolean':
    case 'int32':
    case 'int':
    case 'float32':
    case 'float':
      return 'number';
    case 'timestamp':
      return type.unit === 'ms' ? 'number' : 'text';
    default:
      return 'text';
  }
}

export function padded(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

/** The size of a frame's header, and of a text or bytes column's. */
export const HEADER_BYTES = 8;

/** `latin1Slice` is what `toString('latin1')` calls, after checks that a short row would notice. */
type NodeBuffer = Buffer & { latin1Slice(start: number, end: number): string };

/** Frames are read and written at computed offsets, since a view costs more than a short column. */
export class Views {
  readonly buffer: NodeBuffer;
  readonly u8: Uint8Array;
  readonly u32: Uint32Array;
  readonly f64: Float64Array;
  readonly i64: BigInt64Array;

  /** `bytes` must start at a multiple of 8. */
  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.buffer = Buffer.from(buffer, byteOffset, length) as NodeBuffer;
    this.u8 = new Uint8Array(buffer, byteOffset, length);
    this.u32 = new Uint32Array(buffer, byteOffset, length >>> 2);
    this.f64 = new Float64Array(buffer, byteOffset, length >>> 3);
    this.i64 = new BigInt64Array(buffer, byteOffset, length >>> 3);
  }

  /** Decodes `bytes` bytes from `at`. `encoding` is the number that a column's header has. */
  text(at: number, bytes: number, encoding: number): string {
    if (encoding === 0) return this.buffer.latin1Slice(at, at + bytes);
    return this.buffer.toString(encoding === 1 ? 'utf16le' : 'utf8', at, at + bytes);
  }
}

/**
 * Compiles a function once for each schema. Code that names its properties keeps objects of one
 * shape and call sites of one type, and runs several times faster than a loop over columns.
 * `generate` must put a column's name in the code only through {@link quote}.
 */
export function compiler<Spec extends object, F>(
  generate: (spec: Spec) => string,
): (spec: Spec) => F {
  const byContent = new Memo<F>();
  const byIdentity = new WeakMap<Spec, F>();
  return (spec) => {
    let compiled = byIdentity.get(spec);
    if (!compiled) {
      const compile = () => new Function(`'use strict'; return ${generate(spec)}`)() as F;
      byIdentity.set(spec, (compiled = byContent.get(JSON.stringify(spec), compile)));
    }
    return compiled;
  };
}

export function quote(name: string): string {
  return JSON.stringify(name);
}

/** A name as the key of a property in an object literal. */
export function propertyKey(name: string): string {
  // Only as a computed key does `__proto__` make a property, rather than set the prototype.
  return name === '__proto__' ? `[${quote(name)}]` : quote(name);
}
