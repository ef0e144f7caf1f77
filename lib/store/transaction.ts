import type { AsyncLocalStorage } from 'node:async_hooks';
import * as check from '../options.js';
import { Lane } from './lane.js';
import { Scope } from './scope.js';

/** What the function of `db.transaction` is given. */
export interface Transaction {
  /** Calls `work` as part of the transaction, from outside its async context. */
  run<T>(work: () => T): T;
}

export type TransactionBody<T> = (transaction: Transaction) => T | PromiseLike<T>;

/** The calls that belong to a transaction, and whether it can still commit. */
export class OpenTransaction {
  readonly scope: Scope;
  readonly #context: AsyncLocalStorage<Scope>;
  readonly #handle: Transaction = {
    run: <T>(work: () => T) => {
      check.callback(work, 'the argument of run');
      return this.scope.isOpen ? this.#context.run(this.scope, work) : work();
    },
  };

  #failure: { error: unknown } | undefined;
  #abandon: (() => void) | undefined;

  constructor(context: AsyncLocalStorage<Scope>) {
    this.scope = new Scope(new Lane(), this);
    this.#context = context;
  }

  /** The scope of the caller's async context, if that is part of this transaction. */
  get callerScope(): Scope | undefined {
    let scope = this.#context.getStore();
    while (scope && !scope.isOpen) scope = scope.parent;
    return scope?.transaction === this && this.scope.isOpen ? scope : undefined;
  }

  /** Resolves to the result of `body` once all its calls are done, if all is fit to commit. */
  async perform<T>(body: TransactionBody<T>): Promise<T> {
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#abandon = () => reject(this.#failure!.error);
        this.#context.run(this.scope, () => this.#complete(body)).then(resolve, reject);
      });
    } finally {
      this.scope.isOpen = false;
      // On Node 20, every promise in the process is slower while a context is enabled.
      this.#context.disable();
    }
  }

  /** Runs the body of a transaction that is nested in this one. */
  async join<T>(body: TransactionBody<T>): Promise<T> {
    try {
      return await body(this.#handle);
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  /** Calls `start` in a scope of its own, so that its calls do not queue behind `parent`'s. */
  branch<T>(parent: Scope, start: () => T): [T, Scope] {
    const scope = new Scope(new Lane(), this, parent);
    return [this.#context.run(scope, start), scope];
  }

  /** Dooms the transaction. The first failure is the one that its later writes report. */
  readonly fail = (error: unknown): void => {
    this.#failure ??= { error };
    for (const run of this.scope.writes) void run.interrupt(this.#failure.error);
  };

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  lastActive(): number {
    return this.scope.lastActive();
  }

  /** Fails without waiting for the body, which may never finish. */
  interrupt(reason: unknown): void {
    this.fail(reason);
    this.#abandon?.();
  }

  async #complete<T>(body: TransactionBody<T>): Promise<T> {
    const result = await this.join(body).finally(() => this.scope.end());
    this.throwIfFailed();
    return result;
  }
}
