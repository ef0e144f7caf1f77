import { ignore } from '../errors.js';
import { decodeFrames } from '../frames/decode.js';
import type { Field } from '../plan.js';
import { CallQueue } from './call-queue.js';
import { isTurnDue, nextTurn, Pace } from './pacing.js';
import { dropped, type Run } from './run.js';

/** A run, or the input of one of its JavaScript steps. */
export type FrameSource = Pick<Run, 'fields' | 'interruption' | 'read' | 'close' | 'fail'>;

type ItemsOf<T> = (batch: object[], fields: Field[]) => T[];

/**
 * Iterates over the rows or the batches of a run, which starts at the first `next`. An async
 * generator would cost several promises a row, and could not be closed while a `next` is pending.
 */
export class Results<T> implements AsyncIterableIterator<T>, AsyncDisposable {
  readonly #start: () => FrameSource;
  readonly #itemsOf: ItemsOf<T>;
  readonly #calls = new CallQueue();
  readonly #pace = new Pace();
  #run: FrameSource | undefined;
  #batches: Iterator<object[], undefined> | undefined;
  #items: T[] = [];
  #index = 0;
  #isFinished = false;

  constructor(start: () => FrameSource, itemsOf: ItemsOf<T>) {
    this.#start = start;
    this.#itemsOf = itemsOf;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    const value = this.takeAtOnce();
    if (value !== undefined) return Promise.resolve({ value, done: false });
    return this.#calls.add(() => this.#advance());
  }

  /** @internal The next item, if it is at hand and it is not time for the event loop to turn. */
  takeAtOnce(): T | undefined {
    const isReady = this.#calls.isEmpty && this.#hasItem && !this.#pace.isTurnDue();
    return isReady ? this.#items[this.#index++] : undefined;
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
      if (this.#hasItem && isTurnDue()) await nextTurn();
      while (!this.#isFinished && !this.#hasItem) await this.#refill();
      return this.#isFinished ? await this.return() : this.#take();
    } catch (error) {
      // After `return`, the job's last event is the cancellation that it asked for.
      if (this.#isFinished) return await this.return();
      this.#finish();
      if (!this.#run) throw error;
      return await this.#run.fail(error);
    }
  }

  async #refill(): Promise<void> {
    const run = (this.#run ??= this.#begin());
    if (isTurnDue()) await nextTurn();
    if (run.interruption) throw run.interruption.reason;
    if (this.#isFinished) return;

    const batch = this.#batches?.next().value;
    if (batch) {
      this.#items = this.#itemsOf(batch, run.fields);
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

  #begin(): FrameSource {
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
