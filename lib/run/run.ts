import { closedError, ignore } from '../errors.js';
import type { Job, Move } from '../native.js';
import * as check from '../options.js';
import type { Field, Survey } from '../plan.js';
import type { PlanNode } from '../query/explain.js';
import { Channel, type Notice } from './channel.js';
import { now, timers } from './pacing.js';
import type { BadRow } from './rejects.js';
import { Tap } from './tap.js';

/** How far a query has come. */
export interface Progress {
  /** Bytes read from files, out of `totalBytes`. A pass to infer types counts in both. */
  bytesRead: number;
  totalBytes: number;
  rowsRead: number;
  /** Rows that were left out through `onBadRow`. */
  rowsRejected: number;
  rowsWritten: number;
  spilledBytes: number;
}

/** The options of all long work. */
export interface RunOptions {
  /** Cancels the work, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called about ten times a second, and once on success. If it throws, the work fails. */
  onProgress?: (progress: Progress) => void;
}

export const NO_PROGRESS: Readonly<Progress> = {
  bytesRead: 0,
  totalBytes: 0,
  rowsRead: 0,
  rowsRejected: 0,
  rowsWritten: 0,
  spilledBytes: 0,
};

export const RUN_OPTIONS = {
  signal(value: unknown, name: string): AbortSignal {
    if (check.hasMethod(value, 'throwIfAborted')) return value as AbortSignal;
    throw check.wrongType(name, 'an AbortSignal', value);
  },
  onProgress: check.callback,
};

export function runOptions(caller: string, options: unknown): RunOptions {
  return check.checkOptions(caller, options, RUN_OPTIONS);
}

/** Calls `listener` when `signal` aborts, until the function that it gives is called. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  // Unlike a plain listener, this one cannot be silenced by `stopImmediatePropagation`.
  const listening = process.getBuiltinModule('node:events').addAbortListener(signal, listener);
  return () => listening[Symbol.dispose]();
}

const PROGRESS_INTERVAL_MS = 100;

/** Takes the answer to an `input` event. */
export type Supply = (frame: Uint8Array | null) => void;

/** Answers the `input` events of one inlet, by running the user's code. */
export interface Feeder {
  /** Whether the engine is waiting for the user's code, and that code for something else. */
  readonly isStarved: boolean;
  /** Whether the caller is an asynchronous source's own code, before its first `await`. */
  readonly isInSource: boolean;
  feed(supply: Supply, rejected?: Partial<BadRow>[]): Promise<void>;
  /** Calls no more of the user's code, and drops what it has yet to give or to throw. */
  stop(): void;
  /** Closes the user's iterator, as leaving a loop over it would. */
  close(): Promise<void>;
}

/** Makes the feeder of an inlet. Only a JavaScript step has a tap to open. */
export type FeederFactory = (openTap: () => Tap) => Feeder;

/** Ends the run of a reader that was dropped without being closed. */
export const dropped = new FinalizationRegistry<Pick<Run, 'close'>>(
  (run) => void run.close().catch(ignore),
);

/**
 * One execution of a query, a bulk write or a task. It answers the job's events, keeping one output ahead of its reader.
 * Whoever starts a run must end it, with `close` or `interrupt`.
 */
export class Run {
  /** The output's columns, once `read` has resolved. */
  fields: Field[] = [];
  /** The answer of a run that asked for one of these. */
  survey: Survey | undefined;
  plan: PlanNode | undefined;
  /** The rows produced, once the job is done. */
  rows = 0;
  /** Whether the engine finished its work, even if the run was interrupted just after. */
  isDone = false;
  /** Why the run was cut short. */
  interruption: { reason: unknown } | undefined;
  /** Called on an interruption, for a reader that is waiting on something other than `read`. */
  onInterrupt: (reason: unknown) => void = ignore;

  readonly #job: Job;
  readonly #channel: Channel;
  /** One for each inlet, by its number. */
  readonly #feeders: Feeder[];
  readonly #onProgress: RunOptions['onProgress'];
  readonly #onClose: (() => void)[] = [];
  #fedAt = 0;
  #hasMoved = false;
  #ahead: Promise<Uint8Array | null>;
  #closing: Promise<void> | undefined;

  constructor(job: Job, feeders: FeederFactory[], { signal, onProgress }: RunOptions) {
    this.#job = job;
    this.#channel = new Channel(job, (notice) => this.#hear(notice));
    this.#feeders = feeders.map((make, inlet) => make(() => this.#openTap(inlet)));
    this.#onProgress = onProgress;
    if (signal) this.#onClose.push(onAbort(signal, () => void this.interrupt(signal.reason)));
    if (onProgress) this.#pollProgress();
    this.#ahead = this.#readAhead();
  }

  /** Whether the caller is the code of one of the run's sources. */
  get isInSource(): boolean {
    return this.#feeders.some((feeder) => feeder.isInSource);
  }

  /** When the engine last had work to do, rather than wait for the user's source or reader. */
  lastActive(): number {
    return (
      this.#channel.answeredAt ??
      (this.#feeders.some((feeder) => feeder.isStarved) ? this.#fedAt : now())
    );
  }

  progress(): Progress {
    return JSON.parse(this.#job.progress()) as Progress;
  }

  /** Keeps the run among `runs` until it ends. */
  enrol(runs: Set<Run>): this {
    runs.add(this);
    this.#onClose.push(() => runs.delete(this));
    return this;
  }

  /** Lets a write to a table go ahead. Its only output, an empty one, is its asking for this. */
  grant(): void {
    this.#job.grant();
  }

  /** Runs a job that has no more output to its end. */
  async finish(): Promise<this> {
    await this.closeAfter(this.read());
    return this;
  }

  /** The next output, which is valid until the next call, or null at the end. */
  async read(): Promise<Uint8Array | null> {
    const output = await this.#ahead;
    if (this.interruption) throw this.interruption.reason;
    if (this.#closing) return null;
    if (output) this.#ahead = this.#readAhead();
    else this.#reportProgress();
    return output;
  }

  /**
   * What a cursor's job has instead of `read`: the page that a move leads to, one call at a time.
   * Between moves the job is asked nothing, so it does not keep the process alive.
   */
  async move(move: Move): Promise<Uint8Array> {
    if (!this.#closing) {
      this.#job.steer(move);
      if (this.#hasMoved) this.#ahead = this.#readAhead();
      this.#hasMoved = true;
    }
    const page = await this.#ahead;
    if (this.interruption) throw this.interruption.reason;
    if (this.#closing || !page) throw closedError('the cursor');
    if (page.length === 0) this.#reportProgress();
    return page;
  }

  /** Ends the run once `work` settles. If anything failed, it rejects with the first failure. */
  async closeAfter(work: Promise<unknown>): Promise<void> {
    await work.then(
      () => this.close(),
      (error: unknown) => this.fail(error),
    );
  }

  /** Ends the run, and rejects with `error` or with the interruption that led to it. */
  async fail(error: unknown): Promise<never> {
    await this.interrupt(error);
    throw this.interruption!.reason;
  }

  /** Ends the run, and makes its reader fail with `reason`. */
  interrupt(reason: unknown): Promise<void> {
    this.interruption ??= { reason };
    this.onInterrupt(this.interruption.reason);
    return this.close().catch(ignore);
  }

  /** Resolves once all is freed. It rejects only if closing the user's iterator throws. */
  close(): Promise<void> {
    return (this.#closing ??= this.#release());
  }

  async #release(): Promise<void> {
    for (const cleanUp of this.#onClose) cleanUp();
    for (const feeder of this.#feeders) feeder.stop();
    this.#job.cancel();
    let output = await this.#ahead.catch(ignore);
    while (output) output = await this.#channel.read().catch(ignore);

    const closed = await Promise.allSettled(this.#feeders.map((feeder) => feeder.close()));
    for (const outcome of closed) if (outcome.status === 'rejected') throw outcome.reason;
  }

  #readAhead(): Promise<Uint8Array | null> {
    const output = this.#channel.read();
    output.catch(ignore);
    return output;
  }

  #hear(notice: Notice): void {
    if ('input' in notice) this.#feed(notice.input);
    else if ('rejected' in notice) this.#feed(...notice.rejected);
    else if ('schema' in notice) this.fields = notice.schema;
    else if ('survey' in notice) this.survey = notice.survey;
    else if ('plan' in notice) this.plan = notice.plan;
    else {
      this.rows = notice.done.rows;
      this.isDone = true;
    }
  }

  #feed(inlet: number, rejected?: Partial<BadRow>[]): void {
    this.#fedAt = now();
    const supply: Supply = (frame) => this.#job.supply(inlet, frame);
    this.#feeders[inlet]!.feed(supply, rejected).catch((error: unknown) => this.interrupt(error));
  }

  #openTap(inlet: number): Tap {
    return new Tap(this.#job.tap(inlet), {
      onNotice: (notice) => this.#hear(notice),
      onOutput: () => (this.#fedAt = now()),
      onCutOff: () => this.#feeders[inlet]!.stop(),
    });
  }

  #pollProgress(): void {
    const timer = timers.setInterval(() => {
      try {
        this.#reportProgress();
      } catch (error) {
        void this.interrupt(error);
      }
    }, PROGRESS_INTERVAL_MS);
    timer.unref();
    this.#onClose.push(() => timers.clearInterval(timer));
  }

  #reportProgress(): void {
    this.#onProgress?.call(undefined, this.progress());
  }
}
