import { SpillwayError } from '../errors.js';
import { now, timers } from '../run/pacing.js';
import { onAbort } from '../run/run.js';

const MAX_TIMER_MS = 2 ** 31 - 1;

/** One place in a lane. */
export class Turn {
  /** When it began to wait. */
  since = now();
  /** When it last did any work. Work that can be kept waiting by the user's code replaces this. */
  lastActive: () => number = now;
}

/** Ends a wait: with the lane, or with a failure. */
type Wake = (failure?: { reason: unknown }) => void;

export function lockedError(behind: string, lockTimeout: number): SpillwayError {
  const message = `gave up waiting for ${behind} after ${lockTimeout} ms (lockTimeout)`;
  return new SpillwayError('LOCKED', message);
}

/**
 * Runs work one piece at a time, in the order asked. Waiting behind work that is getting on has no
 * limit, but waiting behind work that is idle does, since it may be waiting for the waiter.
 */
export class Lane {
  readonly #lockTimeout: number;
  readonly #waiting = new Map<Turn, Wake>();
  #holder: Turn | undefined;
  #last: Turn | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(lockTimeout = Infinity) {
    this.#lockTimeout = lockTimeout;
  }

  get holder(): Turn | undefined {
    return this.#holder;
  }

  /** Whether nothing has asked for the lane since `turn` did. */
  endsWith(turn: Turn): boolean {
    return this.#last === turn;
  }

  /** If the lane is free, `work` starts within this call. */
  async run<T>(
    work: (turn: Turn) => T | Promise<T>,
    signal?: AbortSignal,
    turn = new Turn(),
  ): Promise<T> {
    signal?.throwIfAborted();
    this.#last = turn;
    if (this.#holder) await this.#wait(turn, signal);
    else this.#holder = turn;
    try {
      signal?.throwIfAborted();
      return await work(turn);
    } finally {
      this.#passOn();
    }
  }

  #wait(turn: Turn, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const stopListening = signal && onAbort(signal, () => wake({ reason: signal.reason }));
      const wake: Wake = (failure) => {
        stopListening?.();
        this.#waiting.delete(turn);
        if (this.#waiting.size === 0) this.#stopTimer();
        if (failure) reject(failure.reason);
        else resolve();
      };
      this.#waiting.set(turn, wake);
      if (!this.#timer) this.#checkAfter(this.#lockTimeout);
    });
  }

  #passOn(): void {
    const [next] = this.#waiting;
    this.#holder = next?.[0];
    next?.[1]();
  }

  /** The timer also keeps the process alive while a write waits. */
  #checkAfter(delay: number): void {
    this.#timer = timers.setTimeout(() => this.#expire(), Math.min(delay, MAX_TIMER_MS));
  }

  #stopTimer(): void {
    timers.clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #expire(): void {
    const time = now();
    const idleSince = this.#holder!.lastActive();
    for (const [turn, wake] of this.#waiting) {
      const left = Math.max(turn.since, idleSince) + this.#lockTimeout - time;
      if (left >= 0) return this.#checkAfter(left);
      wake({ reason: lockedError('an idle transaction', this.#lockTimeout) });
    }
  }
}
