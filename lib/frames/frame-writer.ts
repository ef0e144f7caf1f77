import type { Field } from '../plan.js';
import { HEADER_BYTES, padded, storageOf, Views } from './layout.js';
import type { Cells } from './row-format.js';

/** The most that a cell takes besides its text or bytes: its value or its end, and a null flag. */
const CELL_BYTES = 9;
/** The most that a column takes besides its cells: a header, and the padding of three sections. */
const COLUMN_BYTES = HEADER_BYTES + 3 * 8;
/** Spare room, so that the next frame is likely to fit the same buffer. */
const HEADROOM = 1.125;

const NO_VIEWS = new Views(new Uint8Array(0));

/** Lays cells out as a frame, column by column, in a buffer that it reuses. */
export class FrameWriter {
  readonly #fields: Field[];
  #views = NO_VIEWS;
  #cells: Cells = [];
  #count = 0;
  #at = 0;

  constructor(fields: Field[]) {
    this.#fields = fields;
  }

  /** `length` is that of all the text and bytes in the `count` rows. */
  write(cells: Cells, count: number, length: number): Uint8Array {
    const columns = this.#fields.length * (COLUMN_BYTES + count * CELL_BYTES);
    this.#reserve(HEADER_BYTES + columns + 2 * length);
    this.#cells = cells;
    this.#count = count;
    this.#at = HEADER_BYTES;
    this.#fields.forEach((field, column) => this.#writeColumn(field, column));
    this.#writeHeader(0, this.#at, count);
    return this.#views.u8.subarray(0, this.#at);
  }

  #reserve(bytes: number): void {
    if (bytes <= this.#views.u8.length) return;
    this.#views = new Views(Buffer.allocUnsafe(Math.ceil(bytes * HEADROOM)));
  }

  #writeColumn({ type, nullable }: Field, column: number): void {
    if (nullable) this.#writeNulls(column);
    switch (storageOf(type)) {
      case 'number':
        return this.#writeNumbers(column);
      case 'bigint':
        return this.#writeBigInts(column);
      case 'text':
        return this.#writeText(column);
      case 'bytes':
        return this.#writeBytes(column);
    }
  }

  #writeNulls(column: number): void {
    const { u8 } = this.#views;
    const first = this.#section(this.#count);
    for (let i = 0; i < this.#count; i++) u8[first + i] = this.#cell(i, column) === null ? 1 : 0;
  }

  #writeNumbers(column: number): void {
    const { f64 } = this.#views;
    const first = this.#section(this.#count * 8) >>> 3;
    for (let i = 0; i < this.#count; i++) f64[first + i] = this.#cell<number>(i, column) ?? 0;
  }

  #writeBigInts(column: number): void {
    const { i64 } = this.#views;
    const first = this.#section(this.#count * 8) >>> 3;
    for (let i = 0; i < this.#count; i++) i64[first + i] = this.#cell<bigint>(i, column) ?? 0n;
  }

  /** Joins the strings, so that one native call copies them all. */
  #writeText(column: number): void {
    const { u32, buffer } = this.#views;
    const header = this.#section(HEADER_BYTES);
    const ends = this.#section(this.#count * 4) >>> 2;
    let text = '';
    for (let i = 0; i < this.#count; i++) {
      text += this.#cell<string>(i, column) ?? '';
      u32[ends + i] = text.length;
    }
    const isWide = Buffer.byteLength(text) !== text.length;
    const bytes = buffer.write(text, this.#at, isWide ? 'utf16le' : 'latin1');
    this.#section(bytes);
    this.#writeHeader(header, bytes, Number(isWide));
  }

  #writeBytes(column: number): void {
    const { u8, u32 } = this.#views;
    const header = this.#section(HEADER_BYTES);
    const ends = this.#section(this.#count * 4) >>> 2;
    let bytes = 0;
    for (let i = 0; i < this.#count; i++) {
      const value = this.#cell<Uint8Array>(i, column);
      if (value) u8.set(value, this.#at + bytes);
      u32[ends + i] = bytes += value?.length ?? 0;
    }
    this.#section(bytes);
    this.#writeHeader(header, bytes, 0);
  }

  #writeHeader(at: number, first: number, second: number): void {
    this.#views.u32[at >>> 2] = first;
    this.#views.u32[(at >>> 2) + 1] = second;
  }

  /** Takes the next section of the frame, and gives where it starts. */
  #section(bytes: number): number {
    const start = this.#at;
    this.#at += padded(bytes);
    return start;
  }

  #cell<T>(row: number, column: number): T | null {
    return this.#cells[row * this.#fields.length + column] as T | null;
  }
}
