import { Page } from '../frames/page.js';
import type { Move } from '../native.js';
import { CallQueue } from './call-queue.js';
import { dropped, type Run } from './run.js';

/** A page that has been asked for. */
export interface Fetch {
  /** Resolves once there is a page or a failure. */
  settled: Promise<void>;
  /** It is empty at the end. */
  page?: Page;
  failure?: { error: unknown };
}

/** Steers the job of a cursor, or of a table's blocks. The job ends if the pager is dropped. */
export class Pager {
  readonly run: Run;
  readonly #moves = new CallQueue();

  constructor(run: Run) {
    this.run = run;
    dropped.register(this, run);
  }

  /** Makes a move after those already asked for. A failure waits until its page is needed. */
  fetch(move: Move): Fetch {
    const fetch: Fetch = {
      settled: this.#moves.add(async () => {
        try {
          const frames = await this.run.move(move);
          fetch.page = new Page(frames, this.run.fields);
        } catch (error) {
          fetch.failure = { error };
        }
      }),
    };
    return fetch;
  }

  /** Waits for the first page of a cursor, and ends the run if there can be none. */
  async begin(move: Move): Promise<Fetch> {
    const fetch = this.fetch(move);
    await fetch.settled;
    return fetch.failure ? this.run.fail(fetch.failure.error) : fetch;
  }
}
