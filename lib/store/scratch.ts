import { Views } from '../frames/layout.js';
import type { Engine } from '../native.js';

const USUAL_BYTES = 256 * 1024;

/** The buffer in which synchronous reads leave their frames. It is made on first use. */
export class Scratch {
  readonly #engine: Engine;
  #views: Views | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Take it before a read. If the read gives more than its length, call {@link enlarged}. */
  get views(): Views {
    return (this.#views ??= this.#install(USUAL_BYTES));
  }

  /** Makes a read again with room for `bytes`, and then lets go of that room. */
  enlarged<T>(bytes: number, read: () => T): T {
    const usual = this.views;
    this.#views = this.#install(bytes);
    try {
      return read();
    } finally {
      this.#views = usual;
      this.#engine.setScratch(usual.u8);
    }
  }

  #install(bytes: number): Views {
    const views = new Views(Buffer.allocUnsafeSlow(bytes));
    this.#engine.setScratch(views.u8);
    return views;
  }
}
