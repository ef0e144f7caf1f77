import { ignore } from '../errors.js';
import { toError, type Job, type JobEvent } from '../native.js';
import * as check from '../options.js';
import type { Field, Survey } from '../plan.js';
import type { Inlet } from './inlet.js';
import { now, timers } from './pacing.js';

/** How far a query has come. */
export interface Progress {
  /** Bytes read from files, out of `totalBytes`. A pass to infer types counts in both. */
  bytesRead: number;
  totalBytes: number;
  rowsRead: number;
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
const BUFFER_BYTES = 512 * 1024;
const NO_BUFFER = Buffer.alloc(0);

/**
 * One execution of a query, a bulk write or a task. It answers the job's events, keeping one output ahead of its reader.
 * Whoever starts a run must end it, with `close` or `interrupt`.
 */
export class Run {
  /** The output's columns, once `read` has resolved. */
  fields: Field[] = [];
  /** The answer of a run that asked for one. */
  survey: Survey | undefined;
  /** The rows produced, once the job is done. */
  rows = 0;
  /** Whether the engine finished its work, even if the run was interrupted just after. */
  isDone = false;
  /** Why the run was cut short. */
  interruption: { reason: unknown } | undefined;
  /** Called on an interruption, for a reader that is waiting on something other than `read`. */
  onInterrupt: (reason: unknown) => void = ignore;

  readonly #job: Job;
  readonly #inlets: Inlet[];
  readonly #onProgress: RunOptions['onProgress'];
  readonly #onClose: (() => void)[] = [];
  /** The engine fills one while the reader has the other. */
  readonly #buffers = [NO_BUFFER, NO_BUFFER];
  #outputs = 0;
  /** When the job last had something to say, or null while it is being asked. */
  #answeredAt: number | null = null;
  #fedAt = 0;
  #ahead: Promise<Uint8Array | null>;
  #closing: Promise<void> | undefined;

  constructor(job: Job, inlets: Inlet[], { signal, onProgress }: RunOptions) {
    this.#job = job;
    this.#inlets = inlets;
    this.#onProgress = onProgress;
    if (signal) this.#onClose.push(onAbort(signal, () => void this.interrupt(signal.reason)));
    if (onProgress) this.#pollProgress();
    this.#ahead = this.#readAhead();
  }

  /** Whether the caller is the code of one of the run's sources. */
  get isInSource(): boolean {
    return this.#inlets.some((inlet) => inlet.isInSource);
  }

  /** When the engine last had work to do, rather than wait for the user's source or reader. */
  lastActive(): number {
    return (
      this.#answeredAt ?? (this.#inlets.some((inlet) => inlet.isStarved) ? this.#fedAt : now())
    );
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
    for (const inlet of this.#inlets) inlet.stop();
    this.#job.cancel();
    let output = await this.#ahead.catch(ignore);
    while (output) output = await this.#nextOutput().catch(ignore);

    const closed = await Promise.allSettled(this.#inlets.map((inlet) => inlet.close()));
    for (const outcome of closed) if (outcome.status === 'rejected') throw outcome.reason;
  }

  #readAhead(): Promise<Uint8Array | null> {
    const output = this.#nextOutput();
    output.catch(ignore);
    return output;
  }

  async #nextOutput(): Promise<Uint8Array | null> {
    const slot = this.#outputs % 2;
    // A small result gets by on a buffer of its own size; a long one is worth larger ones.
    let buffer = this.#reserve(slot, this.#outputs++ < 2 ? 0 : BUFFER_BYTES);
    for (;;) {
      this.#answeredAt = null;
      const event = JSON.parse(await this.#job.next(buffer)) as JobEvent;
      this.#answeredAt = now();
      if ('lock' in event) return NO_BUFFER;
      if ('output' in event) return buffer.subarray(0, event.output);
      if ('error' in event) throw toError(event.error);
      if ('done' in event) {
        this.rows = event.done.rows;
        this.isDone = true;
        return null;
      }
      if ('input' in event) this.#feed(event.input);
      else if ('grow' in event) buffer = this.#reserve(slot, event.grow);
      else if ('survey' in event) this.survey = event.survey;
      else this.fields = event.schema;
    }
  }

  #reserve(slot: number, bytes: number): Buffer {
    if (this.#buffers[slot]!.length < bytes) this.#buffers[slot] = Buffer.allocUnsafeSlow(bytes);
    return this.#buffers[slot]!;
  }

  #feed(inlet: number): void {
    this.#fedAt = now();
    const supply = (frame: Uint8Array | null) => this.#job.supply(inlet, frame);
    this.#inlets[inlet]!.feed(supply).catch((error: unknown) => this.interrupt(error));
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
    this.#onProgress?.call(undefined, JSON.parse(this.#job.progress()) as Progress);
  }
}
