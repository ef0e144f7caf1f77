// The engine gives a page at a time, and is kept a page ahead so that `hasNext` need not wait. The
// cursor holds on to a marked page itself, and has the engine mark the page that follows it.

import { closedError } from '../errors.js';
import { Page } from '../frames/page.js';
import { CallQueue } from './call-queue.js';
import { isTurnDue, nextTurn, Pace } from './pacing.js';
import { Pager, type Fetch } from './pager.js';
import type { Run } from './run.js';

const NO_PAGE = new Page(new Uint8Array(0), []);

/**
 * An iterator that can go back to a marked row, from any distance, within the budget. Leaving a
 * `for await` over it does not close it, so that it can be reset.
 */
export class Cursor<T> implements AsyncIterableIterator<T>, AsyncDisposable {
  readonly #pager: Pager;
  readonly #release: () => Promise<void>;
  readonly #calls = new CallQueue();
  readonly #pace = new Pace();
  #page = NO_PAGE;
  /** Of the next row in `#page`. */
  #index = 0;
  #following: Fetch;
  #mark: { page: Page; index: number } | undefined;
  /** Whether the row before `#index` is the one last returned. */
  #canMark = false;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(pager: Pager, first: Fetch, release: () => Promise<void>) {
    this.#pager = pager;
    this.#following = first;
    this.#release = release;
  }

  /** The next row. It rejects with `CLOSED` once the cursor is closed. */
  next(): Promise<IteratorResult<T, undefined>> {
    const isReady = this.#calls.isEmpty && this.#hasRow && !this.#pager.run.interruption;
    if (isReady && !this.#pace.isTurnDue()) return Promise.resolve(this.#take());
    return this.#calls.add(() => this.#advance());
  }

  /** Whether `next` has a row to give, or a failure to report in its place. */
  hasNext(): boolean {
    if (this.#closing) return false;
    return this.#index < this.#page.length || this.#following.page?.length !== 0;
  }

  /** Remembers the row last returned. Before any row, or straight after a reset, it does nothing. */
  mark(): void {
    this.#refuseIfBusy('mark');
    if (this.#canMark) this.#mark = { page: this.#page, index: this.#index - 1 };
  }

  /** Goes back, so that the marked row comes next. With no mark, it does nothing. */
  reset(): void {
    this.#refuseIfBusy('reset');
    if (!this.#mark) return;
    if (this.#mark.page !== this.#page) this.#following = this.#pager.fetch('reset');
    this.#page = this.#mark.page;
    this.#index = this.#mark.index;
    this.#canMark = false;
  }

  /** Frees all that the cursor holds. Reaching the end does not, since a reset may follow. */
  close(): Promise<void> {
    this.#page = NO_PAGE;
    this.#mark = undefined;
    this.#canMark = false;
    return (this.#closing ??= this.#release());
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The last row of a page is held back until `hasNext` can tell what comes after it. */
  get #hasRow(): boolean {
    const left = this.#page.length - this.#index;
    return left > 1 || (left === 1 && Boolean(this.#following.page ?? this.#following.failure));
  }

  #take(): IteratorResult<T, undefined> {
    this.#canMark = true;
    return { value: this.#page.row(this.#index++) as T, done: false };
  }

  async #advance(): Promise<IteratorResult<T, undefined>> {
    const { run } = this.#pager;
    if (isTurnDue()) await nextTurn();
    for (;;) {
      if (this.#closing) throw closedError('the cursor');
      if (run.interruption) return run.fail(run.interruption.reason);
      if (this.#hasRow) return this.#take();

      const { page, failure, settled } = this.#following;
      if (failure) return run.fail(failure.error);
      if (!page) await settled;
      else if (page.length > 0) this.#turnTo(page);
      else return { value: undefined, done: true };
    }
  }

  #turnTo(page: Page): void {
    this.#following = this.#pager.fetch(this.#mark?.page === this.#page ? 'mark' : 'next');
    this.#page = page;
    this.#index = 0;
    this.#canMark = false;
  }

  #refuseIfBusy(caller: string): void {
    if (this.#calls.isEmpty) return;
    throw new TypeError(`${caller} was called while a call of next was pending; await it first`);
  }
}

export async function openCursor<T>(run: Run): Promise<Cursor<T>> {
  const pager = new Pager(run);
  return new Cursor(pager, await pager.begin('next'), () => run.close());
}

/** A cursor for each block of a run, which starts at the first `next`. */
export async function* blocksOf<T>(start: () => Run): AsyncGenerator<Cursor<T>, undefined> {
  const pager = new Pager(start());
  try {
    for (let first; (first = await pager.begin('block')).page!.length > 0;) {
      // A block holds nothing in the engine that the move to the next does not free.
      const block = new Cursor<T>(pager, first, async () => {});
      try {
        yield block;
      } finally {
        await block.close();
      }
    }
  } finally {
    await pager.run.close();
  }
}
