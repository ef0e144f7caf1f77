// Columns that gather values until a frame is written. Each value is copied as it comes, since a
// source may reuse its objects.

import { HEADER_BYTES, padded, type Sections, type Storage } from './layout.js';

export interface Staging<T = never> {
  put(index: number, value: T): void;
  /** Puts the zero or empty value that lies under a null. */
  putBlank(index: number): void;
  /** The bytes that `flush` will take. */
  measure(count: number): number;
  /** Writes the first `count` values to a frame, and starts afresh. */
  flush(frame: Sections, count: number): void;
}

export function stagingFor(storage: Storage, capacity: number): Staging {
  const Class = { number: Numbers, bigint: BigInts, text: Texts, bytes: ByteArrays }[storage];
  return new Class(capacity);
}

class Numbers implements Staging<number> {
  readonly #values: Float64Array;

  constructor(capacity: number) {
    this.#values = new Float64Array(capacity);
  }

  put(index: number, value: number): void {
    this.#values[index] = value;
  }

  putBlank(index: number): void {
    this.put(index, 0);
  }

  measure(count: number): number {
    return count * 8;
  }

  flush(frame: Sections, count: number): void {
    frame.next(Float64Array, count).set(this.#values.subarray(0, count));
  }
}

class BigInts implements Staging<bigint> {
  readonly #values: BigInt64Array;

  constructor(capacity: number) {
    this.#values = new BigInt64Array(capacity);
  }

  put(index: number, value: bigint): void {
    this.#values[index] = value;
  }

  putBlank(index: number): void {
    this.put(index, 0n);
  }

  measure(count: number): number {
    return count * 8;
  }

  flush(frame: Sections, count: number): void {
    frame.next(BigInt64Array, count).set(this.#values.subarray(0, count));
  }
}

/** Joins its strings, so that one native call copies them all. */
class Texts implements Staging<string> {
  readonly #ends: Uint32Array;
  #text = '';
  #isWide = false;

  constructor(capacity: number) {
    this.#ends = new Uint32Array(capacity);
  }

  put(index: number, value: string): void {
    this.#text += value;
    this.#ends[index] = this.#text.length;
  }

  putBlank(index: number): void {
    this.put(index, '');
  }

  measure(count: number): number {
    this.#isWide = Buffer.byteLength(this.#text) !== this.#text.length;
    return variableBytes(count, this.#dataBytes);
  }

  flush(frame: Sections, count: number): void {
    const data = startData(frame, this.#ends.subarray(0, count), this.#dataBytes, this.#isWide);
    data.write(this.#text, this.#isWide ? 'utf16le' : 'latin1');
    this.#text = '';
  }

  get #dataBytes(): number {
    return this.#text.length * (this.#isWide ? 2 : 1);
  }
}

class ByteArrays implements Staging<Uint8Array> {
  readonly #ends: Uint32Array;
  #data = Buffer.alloc(0);
  #length = 0;

  constructor(capacity: number) {
    this.#ends = new Uint32Array(capacity);
  }

  put(index: number, value: Uint8Array): void {
    const end = this.#length + value.length;
    if (end > this.#data.length) this.#data = Buffer.concat([this.#data], end + this.#length);
    this.#data.set(value, this.#length);
    this.#ends[index] = this.#length = end;
  }

  putBlank(index: number): void {
    this.#ends[index] = this.#length;
  }

  measure(count: number): number {
    return variableBytes(count, this.#length);
  }

  flush(frame: Sections, count: number): void {
    const data = startData(frame, this.#ends.subarray(0, count), this.#length, false);
    data.set(this.#data.subarray(0, this.#length));
    this.#length = 0;
  }
}

function variableBytes(count: number, dataBytes: number): number {
  return HEADER_BYTES + padded(count * 4) + padded(dataBytes);
}

/** Writes all of a text or bytes column but its data, and gives the place for that. */
function startData(frame: Sections, ends: Uint32Array, dataBytes: number, isWide: boolean): Buffer {
  frame.next(Uint32Array, 2).set([dataBytes, Number(isWide)]);
  frame.next(Uint32Array, ends.length).set(ends);
  return frame.nextBuffer(dataBytes);
}
