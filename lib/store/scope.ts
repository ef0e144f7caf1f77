import { nextTurn, now } from '../run/pacing.js';
import type { Run } from '../run/run.js';
import type { Lane } from './lane.js';
import type { Batch } from './small-writes.js';
import type { OpenTransaction } from './transaction.js';

/**
 * Where a call runs, and what it queues behind. There is one for calls outside any transaction, one
 * for the open transaction, and one within that for the source of each of its bulk writes.
 */
export class Scope {
  readonly lane: Lane;
  readonly transaction: OpenTransaction | undefined;
  /** Takes the calls that come after this scope has ended. */
  readonly parent: Scope | undefined;
  /** The jobs that are running. */
  readonly queries = new Set<Run>();
  readonly writes = new Set<Run>();
  isOpen = true;
  /** The latest small writes. */
  batch: Batch | undefined;

  #calls = 0;
  #onQuiet: (() => void) | undefined;
  #touchedAt = now();

  constructor(lane: Lane, transaction?: OpenTransaction, parent?: Scope) {
    this.lane = lane;
    this.transaction = transaction;
    this.parent = parent;
  }

  /** Whether a read must wait to see earlier writes. Outside a transaction, readers never wait. */
  get isBehind(): boolean {
    return this.transaction !== undefined && this.lane.holder !== undefined;
  }

  /** Notes that the scope is not idle. */
  touch(): void {
    this.#touchedAt = now();
  }

  lastActive(): number {
    // While the lane is held, a job may be waiting for it rather than working.
    const working = this.lane.holder ? [this.lane.holder] : [...this.queries, ...this.writes];
    return working.reduce((last, work) => Math.max(last, work.lastActive()), this.#touchedAt);
  }

  /** Keeps the scope from ending until `call` settles. Gives a promise that settles as it does. */
  track<T>(call: Promise<T>, onFailure?: (error: unknown) => void): Promise<T> {
    this.#calls++;
    return call.then(
      (result) => {
        this.#leave();
        return result;
      },
      (error: unknown) => {
        onFailure?.(error);
        this.#leave();
        throw error;
      },
    );
  }

  /** Ends the scope once its calls have settled, with any that they make in turn. */
  async end(): Promise<void> {
    do {
      if (this.#calls > 0) await new Promise<void>((resolve) => (this.#onQuiet = resolve));
      await nextTurn();
    } while (this.#calls > 0);
    this.isOpen = false;
  }

  #leave(): void {
    if (this.transaction) this.touch();
    if (--this.#calls === 0) this.#onQuiet?.();
  }
}
