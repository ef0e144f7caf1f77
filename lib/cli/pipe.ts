// A command may read an input several times: for its format, its names, its types and its rows.

import { constants, openSync, statSync, writeFileSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { chunksOf } from './descriptor.js';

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
  readonly #closing = new AbortController();
  readonly #chunks: AsyncIterator<Uint8Array>;
  readonly #file: FileHandle;
  #length = 0;
  #pulling: Promise<boolean> | undefined;

  private constructor(fd: number, copy: string, file: FileHandle, signal: AbortSignal) {
    this.copy = copy;
    this.#chunks = chunksOf(fd, AbortSignal.any([signal, this.#closing.signal]));
    this.#file = file;
  }

  static async open(name: string, copy: string, signal: AbortSignal): Promise<Pipe> {
    // Opening a named pipe would otherwise wait for its writer, and not hear Ctrl-C.
    const fd = isStandardInput(name)
      ? 0
      : openSync(name, constants.O_RDONLY | constants.O_NONBLOCK);
    return new Pipe(fd, copy, await open(copy, 'w+'), signal);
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
    this.#closing.abort();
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
    writeFileSync(this.#file.fd, value);
    this.#length += value.length;
    return true;
  }
}
