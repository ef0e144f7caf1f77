// The steps that call the user's JavaScript for each row. Only `transform` awaits between rows.

import { ignore } from '../errors.js';
import { decodeFrames } from '../frames/decode.js';
import { RowFormat } from '../frames/row-format.js';
import * as check from '../options.js';
import type { Field, ScriptStep } from '../plan.js';
import { toFields } from '../schema.js';
import { Inlet, NO_ROW, type Pass } from './inlet.js';
import { nextTurn, Pace } from './pacing.js';
import { Results } from './results.js';
import { openPass, type Rows } from './row-source.js';
import type { Feeder, Supply } from './run.js';
import type { Tap } from './tap.js';

type Callback = (argument: unknown) => unknown;

/** A JavaScript step. It sits in a plan as the engine's `ScriptStep`, and hides the callback. */
export class Script implements ScriptStep {
  /** Each run numbers its own. */
  readonly inlet = 0;
  readonly name: ScriptStep['name'];
  readonly #callback: Callback;
  /** Of the rows that the callback makes. A filter makes none. */
  readonly #format: RowFormat | undefined;

  constructor(name: ScriptStep['name'], callback: unknown, schema?: unknown) {
    this.name = name;
    this.#callback = check.callback(callback, `the first argument of ${name}`);
    if (name === 'filter') return;
    this.#format = new RowFormat(toFields(schema, `the schema of ${name}`), 'loose');
  }

  get columns(): Field[] | null {
    return this.#format?.fields ?? null;
  }

  toJSON(): ScriptStep {
    return { inlet: this.inlet, name: this.name, columns: this.columns };
  }

  feeder(openTap: () => Tap): Feeder {
    const callback = this.#callback;
    if (!this.#format) return new Sieve(callback, openTap);
    return new Inlet(this.#format, async () => {
      if (this.name === 'transform') return transformPass(openTap(), callback);
      const expand = this.name === 'map' ? mapped : flatMapped;
      return batchPass(openTap(), (rows) => expand(rows, callback));
    });
  }
}

/** Answers each output of a filter's tap with a byte for each row, which is 1 to keep it. */
class Sieve implements Feeder {
  readonly isStarved = false;
  readonly isInSource = false;

  readonly #predicate: Callback;
  readonly #openTap: () => Tap;
  readonly #pace = new Pace();
  #tap: Tap | undefined;
  #isStopped = false;

  constructor(predicate: Callback, openTap: () => Tap) {
    this.#predicate = predicate;
    this.#openTap = openTap;
  }

  async feed(supply: Supply): Promise<void> {
    try {
      const tap = (this.#tap ??= this.#openTap());
      const output = await tap.read();
      const verdicts = output && (await this.#judge(decodeFrames(output, tap.fields)));
      if (!this.#isStopped) supply(verdicts);
    } catch (error) {
      if (!this.#isStopped) throw error;
    }
  }

  stop(): void {
    this.#isStopped = true;
  }

  async close(): Promise<void> {}

  async #judge(batches: Iterable<object[]>): Promise<Uint8Array | null> {
    const predicate = this.#predicate;
    const verdicts: number[] = [];
    for (const rows of batches) {
      for (let i = 0; i < rows.length; i++) {
        if (this.#isStopped) return null;
        verdicts.push(refusePromise('filter', predicate(rows[i])) ? 1 : 0);
        if (this.#pace.isTurnDue()) await nextTurn();
      }
    }
    return new Uint8Array(verdicts);
  }
}

/** A pass that is synchronous within each batch of the tap's rows. */
function batchPass(tap: Tap, expand: (rows: object[]) => Iterator<unknown>): Pass {
  const batches = new Results(
    () => tap,
    (rows) => [rows],
  );
  const pass: Pass = {
    isAsync: false,
    iterator: expand([]),
    input: tap,
    async renew() {
      const { done, value } = await batches.next();
      if (!done) pass.iterator = expand(value);
      return !done;
    },
  };
  return pass;
}

function* mapped(rows: object[], callback: Callback): Generator<unknown> {
  for (const row of rows) yield refusePromise('map', callback(row));
}

function* flatMapped(rows: object[], callback: Callback): Generator<unknown> {
  for (const row of rows) {
    const made = refusePromise('flatMap', callback(row));
    if (!check.hasMethod(made, Symbol.iterator)) {
      const expected = 'an array or another synchronous iterable';
      throw check.wrongType("the result of flatMap's callback", expected, made);
    }
    let isEmpty = true;
    for (const item of made as Iterable<unknown>) {
      isEmpty = false;
      yield item;
    }
    if (isEmpty) yield NO_ROW;
  }
}

async function transformPass(tap: Tap, callback: Callback): Promise<Pass> {
  const rows = new Results(
    () => tap,
    (batch) => batch,
  );
  const pass = await openPass('transform', (() => callback(rows)) as Rows<unknown>);
  return { ...pass, input: tap };
}

function refusePromise(step: string, result: unknown): unknown {
  if (typeof (result as Partial<PromiseLike<unknown>> | null)?.then !== 'function') return result;
  // Nobody will await it, and its rejection would end the process.
  Promise.resolve(result).catch(ignore);
  throw new TypeError(`${step}'s callback returned a promise; to await, use transform`);
}
