// Cuts sorted rows into groups where their key changes. No group is ever whole in memory.

import type { Field } from '../plan.js';
import { CallQueue } from '../run/call-queue.js';
import { Results } from '../run/results.js';
import type { Run } from '../run/run.js';
import { comparatorOf } from '../values/comparator.js';

/** The rows that share a key. */
export interface Group<Key, Row> {
  /** The columns that were grouped by. */
  key: Key;
  /** Read them before moving to the next group, which passes over those that are left. */
  rows: AsyncIterableIterator<Row>;
}

type AnyRow = Record<string, unknown>;

/** Stands before the first row of each group. */
class Heading {
  readonly key: AnyRow;

  constructor(key: AnyRow) {
    this.key = key;
  }
}

/** Where the reader of one group's rows has got to. */
interface Reading {
  isFinished: boolean;
}

const DONE = Object.freeze({ value: undefined, done: true });

/** Iterates over the groups of a run whose rows are sorted by `keys`. */
export class Groups<Key, Row> implements AsyncIterableIterator<Group<Key, Row>>, AsyncDisposable {
  readonly #items: Results<AnyRow | Heading>;
  /** Calls for groups and calls for rows share it, as they draw on the same items. */
  readonly #calls = new CallQueue();
  #current: Reading | undefined;
  /** The heading that the rows of the current group ran into. */
  #upcoming: Heading | undefined;
  /** Kept, so that catching it among a group's rows does not make the groups seem complete. */
  #failure: { error: unknown } | undefined;

  constructor(start: () => Run, keys: string[]) {
    this.#items = new Results(start, headingInserter(keys));
  }

  next(): Promise<IteratorResult<Group<Key, Row>, undefined>> {
    return this.#calls.add(async () => {
      this.#current = undefined;
      while (!this.#upcoming && (await this.#pullRow()));
      const heading = this.#upcoming;
      if (!heading) return DONE;
      this.#upcoming = undefined;
      return { value: { key: heading.key as Key, rows: this.#openRows() }, done: false };
    });
  }

  return(): Promise<IteratorResult<Group<Key, Row>, undefined>> {
    this.#current = this.#upcoming = this.#failure = undefined;
    return this.#items.return().then(() => DONE);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }

  #openRows(): AsyncIterableIterator<Row> {
    const reading = (this.#current = { isFinished: false });
    const rows: AsyncIterableIterator<Row> = {
      next: () => this.#nextRow(reading) as Promise<IteratorResult<Row>>,
      [Symbol.asyncIterator]: () => rows,
    };
    return rows;
  }

  #nextRow(reading: Reading): Promise<IteratorResult<unknown>> {
    const isOpen = this.#calls.isEmpty && reading === this.#current && !reading.isFinished;
    const item = isOpen && this.#items.peek();
    if (item && !(item instanceof Heading)) return this.#items.next();

    return this.#calls.add(async () => {
      if (reading.isFinished) return DONE;
      const row = reading === this.#current && (await this.#pullRow());
      if (reading !== this.#current) {
        throw new TypeError("a group's rows can be read only until the loop moves on from it");
      }
      reading.isFinished = !row;
      return row ? { value: row, done: false } : DONE;
    });
  }

  /** The next row, or nothing at a heading or at the end. */
  async #pullRow(): Promise<AnyRow | undefined> {
    if (this.#failure) throw this.#failure.error;
    try {
      const { value } = await this.#items.next();
      if (!(value instanceof Heading)) return value;
      this.#upcoming = value;
      return undefined;
    } catch (error) {
      this.#failure = { error };
      throw error;
    }
  }
}

/** Gives a function that puts headings into each batch in turn, before the user can change it. */
function headingInserter(
  keys: string[],
): (batch: object[], fields: Field[]) => (AnyRow | Heading)[] {
  const keyOf = (row: AnyRow) => Object.fromEntries(keys.map((name) => [name, row[name]]));
  let isSameKey: (a: AnyRow, b: AnyRow) => boolean;
  let previous: AnyRow | undefined;
  return (batch, fields) => {
    isSameKey ??= keyEquality(fields.filter(({ name }) => keys.includes(name)));
    const items: (AnyRow | Heading)[] = [];
    for (const row of batch as AnyRow[]) {
      if (!previous || !isSameKey(previous, row)) items.push(new Heading(keyOf(row)));
      items.push((previous = row));
    }
    previous = structuredClone(keyOf(previous!));
    return items;
  };
}

function keyEquality(key: Field[]): (a: AnyRow, b: AnyRow) => boolean {
  const columns = key.map((field) => ({ name: field.name, compare: comparatorOf(field) }));
  return (a, b) =>
    columns.every(({ name, compare }) => a[name] === b[name] || compare(a[name], b[name]) === 0);
}
