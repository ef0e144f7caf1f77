import { ignore } from '../errors.js';
import { Encoder } from '../frames/encode.js';
import type { RowFormat } from '../frames/row-format.js';
import { hasMethod } from '../options.js';
import { nextTurn, Pace, timers } from './pacing.js';
import type { Feeder, Supply } from './run.js';
import type { Tap } from './tap.js';

/** One pass over the user's rows. */
export type Pass = {
  /** What the iterator is of, which may be a stream. */
  rows?: object;
  /** For rows that come in batches: replaces `iterator`, which has ended, if there is another. */
  renew?(): Promise<boolean>;
  /** Of a JavaScript step: where its rows come from. */
  input?: Pick<Tap, 'isWaiting' | 'failure'>;
} & (
  | { isAsync: false; iterator: Iterator<unknown> }
  | { isAsync: true; iterator: AsyncIterator<unknown> }
);

/** What a pass gives in place of a row, after work that made none, so that it can be paused. */
export const NO_ROW = Symbol('no row');

/** The room in a frame for values of fixed size, and again for text and bytes. */
const FRAME_ROOM = 256 * 1024;

const PREFETCHED_ROWS = 64;

/** How long closing waits for a source that is in the middle of producing a row. */
const GRACE_MS = 50;

/** Feeds the user's rows to one run. It gathers a frame while the engine reads the one before. */
export class Inlet implements Feeder {
  isInSource = false;

  readonly #open: () => Promise<Pass>;
  readonly #encoder: Encoder;
  readonly #prefetch: RowFormat['prefetch'];
  readonly #pace = new Pace();
  #opening: Promise<Pass> | undefined;
  #pass: Pass | undefined;
  /** How many rows of an array have been taken. */
  #taken = 0;
  /** The row that did not fit in the last frame. */
  #held: { row: unknown } | undefined;
  /** Reported only when the engine asks for more, since a `limit` may never do so. */
  #failure: { error: unknown } | undefined;
  #isAwaited = false;
  #isFilling = false;
  #isExhausted = false;
  #isStopped = false;
  #wake: () => void = ignore;

  constructor(format: RowFormat, open: () => Promise<Pass>) {
    this.#open = open;
    this.#encoder = new Encoder(format, FRAME_ROOM);
    this.#prefetch = format.prefetch;
  }

  get isStarved(): boolean {
    return this.#isAwaited && !this.#pass?.input?.isWaiting;
  }

  /**
   * Calls `supply` with a frame, or with null at the end. The frame is full unless the source has
   * paused, so a slow source's rows are not kept waiting.
   */
  async feed(supply: Supply): Promise<void> {
    void this.#fill();
    while (this.#isFilling && this.#encoder.count === 0) {
      this.#isAwaited = true;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    this.#isAwaited = false;
    if (this.#isStopped) return;
    if (this.#failure) throw this.#failure.error;
    supply(this.#encoder.count > 0 ? this.#encoder.flush() : null);
    void this.#fill();
  }

  stop(): void {
    this.#isStopped = true;
  }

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
    const pass = await this.#opening?.catch(ignore);
    if (!pass || this.#isExhausted) return;
    // Destroying a Node stream settles its pending `next`.
    if (isNodeStream(pass.rows)) pass.rows.destroy();
    await pass.iterator.return?.();
  }

  async #fill(): Promise<void> {
    if (this.#isFilling || this.#isExhausted || this.#isStopped || this.#failure) return;
    this.#isFilling = true;
    try {
      this.#pass = await (this.#opening ??= this.#open());
      await this.#gather(this.#pass);
    } catch (error) {
      this.#failure = { error };
    }
    this.#isFilling = false;
    this.#wake();
  }

  async #gather(pass: Pass): Promise<void> {
    if (this.#held && !this.#add(this.#held.row)) return;
    const array = Array.isArray(pass.rows) ? pass.rows : undefined;
    while (!this.#isStopped) {
      if (array && this.#taken++ % PREFETCHED_ROWS === 0) {
        this.#prefetch(array, this.#taken, PREFETCHED_ROWS);
      }
      const step = pass.isAsync ? await this.#ask(pass.iterator) : pass.iterator.next();
      // A transform may have caught it, and would then pass a part of its input off as the whole.
      if (pass.input?.failure) throw pass.input.failure.error;
      if (step.done) {
        if (pass.renew && (await pass.renew())) continue;
        this.#isExhausted = true;
        return;
      }
      if (step.value !== NO_ROW && !this.#add(step.value)) return;
      if (this.#pace.isTurnDue()) await nextTurn();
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

function isNodeStream(rows: unknown): rows is { destroy(): void } {
  return hasMethod(rows, 'pipe') && hasMethod(rows, 'destroy');
}
