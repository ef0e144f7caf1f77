// A command may read an input several times: for its format, its names, its types and its rows.

import { createReadStream, statSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { addAbortSignal, type Readable } from 'node:stream';

export const STANDARD_STREAM = '-';

export function isStandardInput(name: string): boolean {
  return name === STANDARD_STREAM || name === '/dev/stdin';
}

export function shownName(name: string): string {
  return isStandardInput(name) ? 'standard input' : name;
}

export function isPipe(name: string): boolean {
  return isStandardInput(name) || statSync(name, { throwIfNoEntry: false })?.isFIFO() === true;
}

/** An input that can be read only once, and the file that it is copied to as far as it is needed. */
export class Pipe {
  readonly copy: string;
  readonly #source: Readable;
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #file: FileHandle;
  #length = 0;
  #pulling: Promise<boolean> | undefined;

  private constructor(source: Readable, copy: string, file: FileHandle) {
    this.copy = copy;
    this.#source = source;
    this.#chunks = source[Symbol.asyncIterator]();
    this.#file = file;
  }

  static async open(name: string, copy: string, signal: AbortSignal): Promise<Pipe> {
    const file = await open(copy, 'w+');
    const source = isStandardInput(name) ? process.stdin : createReadStream(name);
    return new Pipe(addAbortSignal(signal, source), copy, file);
  }

  /** Copies until there are `bytes`, and says whether the input was that long. */
  async copyTo(bytes: number): Promise<boolean> {
    while (this.#length < bytes) {
      this.#pulling ??= this.#pull().finally(() => (this.#pulling = undefined));
      if (!(await this.#pulling)) return false;
    }
    return true;
  }

  /** The input from its start, for a query that may not need it all. */
  replay(): AsyncIterable<Uint8Array> & { path: string } {
    return Object.assign(this.#replay(), { path: this.copy });
  }

  async close(): Promise<void> {
    this.#source.destroy();
    await this.#file.close();
  }

  async *#replay(): AsyncGenerator<Uint8Array> {
    for (let position = 0; await this.copyTo(position + 1);) {
      const { buffer, bytesRead } = await this.#file.read({ position });
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  async #pull(): Promise<boolean> {
    const { done, value } = await this.#chunks.next();
    if (done) return false;
    await this.#file.appendFile(value);
    this.#length += value.length;
    return true;
  }
}
