import type { AsyncLocalStorage } from 'node:async_hooks';
import { closedError, ignore, SpillwayError } from '../errors.js';
import type { Engine } from '../native.js';
import * as check from '../options.js';
import type { Request } from '../plan.js';
import { now, timers } from '../run/pacing.js';
import type { Run, RunOptions } from '../run/run.js';
import { startRun, type Schedule } from '../run/start.js';
import { Commands } from './commands.js';
import { Lane, type Turn } from './lane.js';
import { Scope } from './scope.js';
import { Scratch } from './scratch.js';
import { OpenTransaction, type TransactionBody } from './transaction.js';

/** How often closing looks for work that the user's code has left idle. */
const IDLE_CHECK_MS = 25;

/** An open engine. It decides which transaction each call belongs to, and when it may write. */
export class Connection {
  readonly engine: Engine;
  readonly commands: Commands;
  readonly scratch: Scratch;

  readonly #lockTimeout: number;
  /** The scope of calls outside any transaction. Its lane is the writer's lock. */
  readonly #root: Scope;
  readonly #runs = new Set<Run>();
  #context: AsyncLocalStorage<Scope> | undefined;
  #transaction: OpenTransaction | undefined;
  #closing: Promise<void> | undefined;
  #wasClosedFromWithin = false;

  constructor(engine: Engine, lockTimeout: number) {
    this.engine = engine;
    this.commands = new Commands(engine, lockTimeout);
    this.scratch = new Scratch(engine);
    this.#lockTimeout = lockTimeout;
    this.#root = new Scope(new Lane(lockTimeout));
  }

  /** The scope of the call being made. While closing, only the open transaction takes calls. */
  scope(): Scope {
    const scope = this.#transaction?.callerScope;
    if (scope) {
      scope.touch();
      return scope;
    }
    if (this.#closing) throw closedError();
    return this.#root;
  }

  /** Whether the call being made is part of the open transaction. */
  inTransaction(): boolean {
    return this.scope() !== this.#root;
  }

  start(request: Request, options: RunOptions, schedule?: Schedule): Run {
    return startRun(this.engine, request, options, schedule).enrol(this.#runs);
  }

  /** Keeps the caller's transaction, if any, open until `reading` settles. */
  read<T>(reading: Promise<T>): Promise<T> {
    return this.#transaction?.callerScope?.track(reading) ?? reading;
  }

  /** Accepts a write: closing waits for it, and its failure is its transaction's. */
  write<T>(start: (scope: Scope) => Promise<T>): Promise<T> {
    let scope = this.#root;
    let writing: Promise<T>;
    try {
      scope = this.scope();
      scope.transaction?.throwIfFailed();
      writing = start(scope);
    } catch (error) {
      scope.transaction?.fail(error);
      writing = Promise.reject(error);
    }
    const tracked = scope.track(writing, scope.transaction?.fail);
    // The transaction reports the failure of a write that nobody awaits.
    if (scope.transaction) tracked.catch(ignore);
    return tracked;
  }

  /** The same, for a write that runs the user's code, and so may be what calls `close`. */
  writeWithCallback<T>(start: (scope: Scope) => Promise<T>): Promise<T> {
    const writing = this.write(start);
    if (this.#transaction?.callerScope) return writing;
    return writing.finally(() => (this.#wasClosedFromWithin ? this.#closing : undefined));
  }

  /** Runs `work` as the only writer: in `scope`'s transaction, or else in one of its own. */
  exclusively<T>(scope: Scope, work: (turn: Turn) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return scope.lane.run((turn) => {
      if (!scope.transaction) return this.commands.atomically(() => work(turn), turn, signal);
      scope.transaction.throwIfFailed();
      return work(turn);
    }, signal);
  }

  transaction<T>(body: TransactionBody<T>): Promise<T> {
    return this.writeWithCallback((scope) => {
      check.callback(body, 'the argument of transaction');
      return (
        scope.transaction?.join(body) ??
        this.exclusively(scope, (turn) => this.#perform(body, turn))
      );
    });
  }

  /** Gives the file's free space back, between two writes. */
  async compact(signal?: AbortSignal): Promise<void> {
    if (this.#transaction) {
      throw new SpillwayError('LOCKED', 'cannot compact the database while a transaction is open');
    }
    await this.write(({ lane }) => lane.run(() => this.commands.send('compact'), signal));
  }

  /**
   * A write cannot finish while its own code awaits the closing. So such a caller is answered at
   * once, and it is the write's promise that waits for the database to close.
   */
  close(): Promise<void> {
    const isWithin =
      this.#transaction?.callerScope || [...this.#root.writes].some((run) => run.isInSource);
    this.#closing ??= this.#shutDown();
    if (!isWithin) return this.#closing;
    this.#wasClosedFromWithin = true;
    return Promise.resolve();
  }

  async #perform<T>(body: TransactionBody<T>, turn: Turn): Promise<T> {
    this.#context ??= new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)();
    const transaction = (this.#transaction = new OpenTransaction(this.#context));
    turn.lastActive = () => transaction.lastActive();
    try {
      return await transaction.perform(body);
    } finally {
      turn.lastActive = now;
      this.#transaction = undefined;
    }
  }

  async #shutDown(): Promise<void> {
    const stop = (runs: Set<Run>) => [...runs].map((run) => run.interrupt(closedError()));
    const stopping = stop(this.#root.queries);
    await this.#finishWrites();
    await Promise.all([...stopping, ...stop(this.#runs), this.engine.close()]);
  }

  /** Like any write, closing waits only so long for a transaction or a source that is idle. */
  async #finishWrites(): Promise<void> {
    const since = now();
    const timer = timers.setInterval(() => {
      const time = now();
      for (const work of [this.#transaction, ...this.#root.writes]) {
        if (work && time - Math.max(since, work.lastActive()) > this.#lockTimeout) {
          void work.interrupt(closedError());
        }
      }
    }, IDLE_CHECK_MS);
    await this.#root.end();
    timers.clearInterval(timer);
  }
}
