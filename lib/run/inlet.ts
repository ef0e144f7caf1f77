import { ignore } from '../errors.js';
import { Encoder } from '../frames/encode.js';
import { hasMethod } from '../options.js';
import { isTurnDue, nextTurn, timers } from './pacing.js';
import type { Pass, RowSource } from './row-source.js';

/** Reading the clock costs as much as encoding a narrow row. */
const ROWS_PER_CLOCK_READ = 8;

/** The room in a frame for values of fixed size, and again for text and bytes. */
const FRAME_ROOM = 64 * 1024;

/** How long closing waits for a source that is in the middle of producing a row. */
const GRACE_MS = 50;

/** Feeds the user's rows to one run. It gathers a frame while the engine reads the one before. */
export class Inlet {
  /** Whether the engine is waiting for the source. */
  isStarved = false;
  /** Whether the caller is an asynchronous source's own code, before its first `await`. */
  isInSource = false;

  readonly #source: RowSource;
  readonly #encoder: Encoder;
  #pass: Promise<Pass> | undefined;
  /** The row that did not fit in the last frame. */
  #held: { row: unknown } | undefined;
  /** Reported only when the engine asks for more, since a `limit` may never do so. */
  #failure: { error: unknown } | undefined;
  #isFilling = false;
  #isExhausted = false;
  #isStopped = false;
  #wake: () => void = ignore;

  constructor(source: RowSource) {
    this.#source = source;
    this.#encoder = new Encoder(source.format, FRAME_ROOM);
  }

  /**
   * Calls `supply` with a frame, or with null at the end. The frame is full unless the source has
   * paused, so a slow source's rows are not kept waiting.
   */
  async feed(supply: (frame: Uint8Array | null) => void): Promise<void> {
    void this.#fill();
    while (this.#isFilling && this.#encoder.count === 0) {
      this.isStarved = true;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    this.isStarved = false;
    if (this.#isStopped) return;
    if (this.#failure) throw this.#failure.error;
    supply(this.#encoder.count > 0 ? this.#encoder.flush() : null);
    void this.#fill();
  }

  /** Stops reading the source. */
  stop(): void {
    this.#isStopped = true;
  }

  /** Closes the user's iterator, as leaving a loop over it would. */
  async close(): Promise<void> {
    const closing = this.#closeIterator();
    if (!this.#isFilling) return closing;
    // A generator queues `return` behind the pending `next`, which may never settle.
    await new Promise<void>((resolve) => {
      const timer = timers.setTimeout(resolve, GRACE_MS);
      void closing.catch(ignore).then(() => resolve(timers.clearTimeout(timer)));
    });
  }

  async #closeIterator(): Promise<void> {
    const pass = await this.#pass?.catch(ignore);
    if (!pass || this.#isExhausted) return;
    // Destroying a Node stream settles its pending `next`.
    if (isNodeStream(pass.rows)) pass.rows.destroy();
    await pass.iterator.return?.();
  }

  async #fill(): Promise<void> {
    if (this.#isFilling || this.#isExhausted || this.#isStopped || this.#failure) return;
    this.#isFilling = true;
    try {
      await this.#gather(await (this.#pass ??= this.#source.open()));
    } catch (error) {
      this.#failure = { error };
    }
    this.#isFilling = false;
    this.#wake();
  }

  async #gather({ iterator, isAsync }: Pass): Promise<void> {
    if (this.#held && !this.#add(this.#held.row)) return;
    for (let pulled = 1; !this.#isStopped; pulled++) {
      const step = isAsync ? await this.#ask(iterator) : iterator.next();
      if (step.done) {
        this.#isExhausted = true;
        return;
      }
      if (!this.#add(step.value)) return;
      if (pulled % ROWS_PER_CLOCK_READ === 0 && isTurnDue()) await nextTurn();
    }
  }

  #ask(iterator: AsyncIterator<unknown>): Promise<IteratorResult<unknown>> {
    this.isInSource = true;
    try {
      return iterator.next();
    } finally {
      this.isInSource = false;
    }
  }

  #add(row: unknown): boolean {
    const isAdded = this.#encoder.add(row);
    this.#held = isAdded ? undefined : { row };
    // The event loop turns only once the source has had to wait, or has run out of time.
    if (isAdded && this.#encoder.count === 1) void nextTurn().then(() => this.#wake());
    return isAdded;
  }
}

function isNodeStream(rows: object): rows is { destroy(): void } {
  return hasMethod(rows, 'pipe') && hasMethod(rows, 'destroy');
}
