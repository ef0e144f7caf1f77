import type { Field } from '../plan.js';
import { decoderFor } from './decode.js';
import { Views } from './layout.js';

/** A copy of some frames. A row is made when asked for, so changing it changes no later reading. */
export class Page {
  readonly length: number = 0;
  readonly #frames: { first: number; rowAt: (index: number) => object }[] = [];

  constructor(frames: Uint8Array, fields: Field[]) {
    const views = new Views(new Uint8Array(frames));
    for (let start = 0; start < frames.length; start += views.u32[start / 4]!) {
      this.#frames.push({ first: this.length, rowAt: decoderFor(fields).rowMaker(views, start) });
      this.length += views.u32[start / 4 + 1]!;
    }
  }

  row(index: number): object {
    let at = this.#frames.length - 1;
    while (this.#frames[at]!.first > index) at--;
    const { first, rowAt } = this.#frames[at]!;
    return rowAt(index - first);
  }
}
