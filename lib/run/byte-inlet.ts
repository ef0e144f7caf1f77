import { types } from 'node:util';
import { ignore, ioError } from '../errors.js';
import { hasMethod, wrongType } from '../options.js';
import { spend } from './row-source.js';
import type { Feeder, Supply } from './run.js';

/** A Node or web stream, or any other async iterable of bytes or of text. */
export type Chunks = AsyncIterable<Uint8Array | string>;

/** The most that crosses at once, and so the most that is read ahead of the engine. */
const PIECE_BYTES = 128 * 1024;

interface Reader {
  next(): Promise<{ done?: boolean; value?: unknown }>;
  cancel(): unknown;
}

/** Feeds bytes to one run. It gathers a piece while the engine reads the one before. */
export class ByteInlet implements Feeder {
  isStarved = false;
  readonly isInSource = false;

  readonly #name: string;
  /** With none, the name is the path of a pipe. */
  readonly #bytes: Uint8Array | Chunks | undefined;
  readonly #isUtf8: boolean;
  #reader: Reader | undefined;
  /** Chunks are copied, since a source may reuse its buffer. */
  #piece = Buffer.allocUnsafeSlow(PIECE_BYTES);
  #sent = Buffer.allocUnsafeSlow(PIECE_BYTES);
  #length = 0;
  /** What is left of the last chunk. */
  #rest: Uint8Array = new Uint8Array(0);
  #failure: { error: unknown } | undefined;
  #isFilling = false;
  #hasEnded = false;
  #isStopped = false;
  #wake: () => void = ignore;

  constructor(name: string, bytes: Uint8Array | Chunks | undefined, encoding: string | null) {
    this.#name = name;
    this.#isUtf8 = (encoding ?? 'utf-8') === 'utf-8';
    this.#bytes = bytes;
    if (types.isUint8Array(bytes)) [this.#rest, this.#hasEnded] = [bytes, true];
  }

  async feed(supply: Supply): Promise<void> {
    void this.#fill();
    this.isStarved = true;
    while (this.#isFilling && this.#length === 0)
      await new Promise<void>((wake) => (this.#wake = wake));
    this.isStarved = false;
    if (this.#isStopped) return;
    if (this.#length === 0 && this.#failure) throw this.#failure.error;
    supply(this.#length > 0 ? this.#piece.subarray(0, this.#length) : null);
    [this.#piece, this.#sent, this.#length] = [this.#sent, this.#piece, 0];
    void this.#fill();
  }

  stop(): void {
    this.#isStopped = true;
  }

  /** It does not wait: a generator's `return` queues behind a `next` that may never settle. */
  async close(): Promise<void> {
    if (this.#hasEnded || (!this.#reader && !this.#bytes)) return;
    void (async () => (this.#reader ?? this.#open()).cancel())().catch(ignore);
  }

  async #fill(): Promise<void> {
    if (this.#isFilling || this.#failure) return;
    this.#isFilling = true;
    try {
      while (!this.#isStopped && this.#takeRest() && !this.#hasEnded) {
        const { done, value } = await (this.#reader ??= this.#open()).next();
        if (done) this.#hasEnded = true;
        else this.#rest = toBytes(value, this.#isUtf8);
        this.#wake();
      }
    } catch (error) {
      this.#failure = { error: this.#bytes ? error : ioError('read', this.#name, error) };
    }
    this.#isFilling = false;
    this.#wake();
  }

  /** Returns whether all of it has fitted in the piece. */
  #takeRest(): boolean {
    const taken = this.#rest.subarray(0, PIECE_BYTES - this.#length);
    this.#piece.set(taken, this.#length);
    this.#length += taken.length;
    this.#rest = this.#rest.subarray(taken.length);
    return this.#rest.length === 0;
  }

  #open(): Reader {
    const { createReadStream } = process.getBuiltinModule('node:fs');
    const chunks = spend((this.#bytes as Chunks | undefined) ?? createReadStream(this.#name));
    if (hasMethod(chunks, 'getReader')) {
      const reader = (chunks as ReadableStream).getReader();
      return { next: () => reader.read(), cancel: () => reader.cancel() };
    }
    const iterator = chunks[Symbol.asyncIterator]();
    const { destroy } = chunks as { destroy?: () => void };
    return {
      next: () => iterator.next(),
      cancel: () => destroy?.call(chunks) ?? iterator.return?.(),
    };
  }
}

function toBytes(chunk: unknown, isUtf8: boolean): Uint8Array {
  if (typeof chunk === 'string' && !isUtf8) {
    throw new TypeError('the option "encoding" is for bytes, but the stream gives decoded text');
  }
  if (typeof chunk === 'string' && chunk.isWellFormed()) return Buffer.from(chunk);
  if (types.isUint8Array(chunk)) return chunk;
  throw wrongType('each chunk of a stream', 'bytes or well-formed text', chunk);
}
