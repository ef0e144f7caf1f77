// Writes that run as jobs: a plan whose output is a table.

import { ignore } from '../errors.js';
import type { Plan, TableOutput } from '../plan.js';
import { now, timers } from '../run/pacing.js';
import type { Run, RunOptions } from '../run/run.js';
import type { Connection } from './connection.js';
import type { Turn } from './lane.js';
import type { Scope } from './scope.js';

/** How long a source may give nothing, while later calls of its transaction wait behind it. */
const STALL_MS = 500;
const STALL_CHECK_MS = 50;

/** A job that reads and sorts its rows, and then asks to store them. */
export class BulkWrite {
  readonly #connection: Connection;
  readonly #scope: Scope;
  readonly #plan: Plan;
  readonly #output: TableOutput;
  readonly #options: RunOptions;

  constructor(
    connection: Connection,
    scope: Scope,
    plan: Plan,
    output: TableOutput,
    options: RunOptions,
  ) {
    this.#connection = connection;
    this.#scope = scope;
    this.#plan = plan;
    this.#output = output;
    this.#options = options;
  }

  /** Writes rows that come from the table itself, which no other write may change meanwhile. */
  rewrite(): Promise<number> {
    return this.#exclusively(() => {
      const run = this.#start(true);
      return whenReady(run, () => store(run));
    });
  }

  /** Writes rows from a source that may be slow, and that may itself use the database. */
  async load(): Promise<number> {
    const { transaction } = this.#scope;
    if (!transaction) return this.#storeInLaterTurn(this.#start(false));

    // Later calls of the transaction wait for this turn, but those of the source go ahead.
    const { rows } = await this.#exclusively(async (turn) => {
      const [run, source] = transaction.branch(this.#scope, () => this.#start(true));
      turn.lastActive = () => Math.max(run.lastActive(), source.lastActive());
      const ready = run.read();
      const hasStalled = await this.#stalls(ready, turn);
      await source.end();
      if (hasStalled) return { rows: this.#storeInLaterTurn(run, ready) };
      return { rows: await whenReady(run, () => store(run), ready) };
    });
    return rows;
  }

  #start(transaction: boolean): Run {
    const request = { plan: this.#plan, output: { write: this.#output }, transaction };
    return this.#connection.start(request, this.#options).enrol(this.#scope.writes);
  }

  #exclusively<T>(work: (turn: Turn) => Promise<T>): Promise<T> {
    return this.#connection.exclusively(this.#scope, work, this.#options.signal);
  }

  #storeInLaterTurn(run: Run, ready?: Promise<unknown>): Promise<number> {
    return whenReady(run, () => this.#exclusively(() => store(run)), ready);
  }

  /** A stream's producer has its own async context, so its calls may be among those waiting. */
  #stalls(ready: Promise<unknown>, turn: Turn): Promise<boolean> {
    let timer: NodeJS.Timeout;
    return new Promise<boolean>((resolve) => {
      void ready.catch(ignore).then(() => resolve(false));
      timer = timers.setInterval(() => {
        if (!this.#scope.lane.endsWith(turn) && now() - turn.lastActive() > STALL_MS) resolve(true);
      }, STALL_CHECK_MS);
    }).finally(() => timers.clearInterval(timer));
  }
}

/** Calls `write` once the job has asked to store its rows, and ends the job if either fails. */
async function whenReady(
  run: Run,
  write: () => Promise<number>,
  ready: Promise<unknown> = run.read(),
): Promise<number> {
  try {
    return (await ready) ? await write() : await run.close().then(() => run.rows);
  } catch (error) {
    return run.fail(error);
  }
}

async function store(run: Run): Promise<number> {
  run.grant();
  return (await run.finish()).rows;
}
