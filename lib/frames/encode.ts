import type { FrameValue } from '../native.js';
import { FrameWriter } from './frame-writer.js';
import type { Cells, RowFormat } from './row-format.js';

const NONE: FrameValue[] = [];

/** Gathers rows for frames. Each is copied as it comes, since the user may change or reuse it. */
export class Encoder {
  /** The rows gathered since the last frame. */
  count = 0;

  readonly #format: RowFormat;
  readonly #width: number;
  readonly #room: number;
  readonly #cells: Cells = [];
  /** Of the gathered text and bytes. */
  #length = 0;
  #flushed = 0;
  #writer: FrameWriter | undefined;

  /** A frame has `room` bytes for values of fixed size, and as many again for text and bytes. */
  constructor(format: RowFormat, room: number) {
    this.#format = format;
    this.#width = format.fields.length;
    this.#room = room;
  }

  /** Roughly the bytes of the next frame. */
  get size(): number {
    return this.count * this.#width * 8 + this.#length;
  }

  /**
   * Adds a row after the values that are `given` for the format's first columns, or gives false if
   * it must wait for the next frame. An empty frame takes any row.
   */
  add(row: unknown, given = NONE): boolean {
    let at = this.count * this.#width;
    if (at * 8 >= this.#room) return false;
    let length = this.#length;
    for (const value of given) {
      this.#cells[at++] = value;
      if (typeof value === 'string' || typeof value === 'object') length += value.length;
    }
    length += this.#format.capture(row, this.#cells, at, this.#flushed + this.count + 1);
    if (length > this.#room && this.count > 0) return false;
    this.#length = length;
    this.count++;
    return true;
  }

  /** Adds the rows of another encoder of the same format, whether or not they have room. */
  append(other: Encoder): void {
    const at = this.count * this.#width;
    for (let i = 0; i < other.count * this.#width; i++) this.#cells[at + i] = other.#cells[i]!;
    this.count += other.count;
    this.#length += other.#length;
  }

  /** The gathered rows as a frame, which is valid until the next call. */
  flush(): Uint8Array {
    this.#writer ??= new FrameWriter(this.#format.fields);
    const frame = this.#writer.write(this.#cells, this.count, this.#length);
    this.#flushed += this.count;
    this.count = this.#length = 0;
    return frame;
  }
}
