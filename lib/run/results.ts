import { ignore } from '../errors.js';
import { decodeFrames } from '../frames/decode.js';
import { isTurnDue, nextTurn } from './pacing.js';
import type { Run } from './run.js';

/** Ends the run of an iterator that was dropped without being closed. */
const dropped = new FinalizationRegistry<Run>((run) => void run.close().catch(ignore));

/**
 * Iterates over the rows or the batches of a run, which starts at the first `next`. An async
 * generator would cost several promises a row, and could not be closed while a `next` is pending.
 */
export class Results<T> implements AsyncIterableIterator<T>, AsyncDisposable {
  readonly #start: () => Run;
  readonly #itemsOf: (batch: object[]) => T[];
  #run: Run | undefined;
  #batches: Iterator<object[], undefined> | undefined;
  #items: T[] = [];
  #index = 0;
  #isFinished = false;
  /** Calls of `next` that are not yet answered wait in a chain, of which this is the end. */
  #lastCall: Promise<unknown> = Promise.resolve();
  #waitingCalls = 0;

  constructor(start: () => Run, itemsOf: (batch: object[]) => T[]) {
    this.#start = start;
    this.#itemsOf = itemsOf;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    if (this.#waitingCalls === 0 && this.#hasItem) return Promise.resolve(this.#take());
    const advance = () => this.#advance();
    const call = this.#waitingCalls++ === 0 ? advance() : this.#lastCall.then(advance, advance);
    this.#lastCall = call;
    return call;
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    const wasFinished = this.#isFinished;
    this.#finish();
    await (wasFinished ? this.#run?.close().catch(ignore) : this.#run?.close());
    return { value: undefined, done: true };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }

  get #hasItem(): boolean {
    return this.#index < this.#items.length && !this.#run!.interruption;
  }

  #take(): IteratorResult<T, undefined> {
    return { value: this.#items[this.#index++]!, done: false };
  }

  async #advance(): Promise<IteratorResult<T, undefined>> {
    try {
      while (!this.#isFinished && !this.#hasItem) await this.#refill();
      return this.#isFinished ? await this.return() : this.#take();
    } catch (error) {
      // After `return`, the job's last event is the cancellation that it asked for.
      if (this.#isFinished) return await this.return();
      this.#finish();
      if (!this.#run) throw error;
      return await this.#run.fail(error);
    } finally {
      this.#waitingCalls--;
    }
  }

  async #refill(): Promise<void> {
    const run = (this.#run ??= this.#begin());
    if (isTurnDue()) await nextTurn();
    if (run.interruption) throw run.interruption.reason;
    if (this.#isFinished) return;

    const batch = this.#batches?.next().value;
    if (batch) {
      this.#items = this.#itemsOf(batch);
      this.#index = 0;
      return;
    }
    const output = await run.read();
    if (output) {
      this.#batches = decodeFrames(output, run.fields);
    } else {
      await run.close();
      this.#finish();
    }
  }

  #begin(): Run {
    const run = this.#start();
    dropped.register(this, run, this);
    return run;
  }

  #finish(): void {
    this.#isFinished = true;
    this.#items = [];
    dropped.unregister(this);
  }
}
