// Cuts sorted rows into groups where their key changes. No group is ever whole in memory.

import { compiler, propertyKey, quote } from '../frames/layout.js';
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

type Item = AnyRow | Heading;

const DONE = Object.freeze({ value: undefined, done: true });

/** The rows of one group. */
class GroupRows<Row> implements AsyncIterableIterator<Row> {
  /** @internal */
  isFinished = false;
  readonly #nextOf: (rows: GroupRows<Row>) => Promise<IteratorResult<unknown>>;

  constructor(nextOf: (rows: GroupRows<Row>) => Promise<IteratorResult<unknown>>) {
    this.#nextOf = nextOf;
  }

  next(): Promise<IteratorResult<Row>> {
    return this.#nextOf(this) as Promise<IteratorResult<Row>>;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}

/**
 * Iterates over the groups of a run whose rows are sorted by `keys`. A call that can be answered
 * from the batch at hand skips the queue, which would cost more than a small group does.
 */
export class Groups<Key, Row> implements AsyncIterableIterator<Group<Key, Row>>, AsyncDisposable {
  readonly #items: Results<Item>;
  /** Calls for groups and calls for rows share it, as they draw on the same items. */
  readonly #calls = new CallQueue();
  #current: GroupRows<Row> | undefined;
  /** The heading that the rows of the current group ran into. */
  #upcoming: Heading | undefined;
  /** Kept, so that catching it among a group's rows does not make the groups seem complete. */
  #failure: { error: unknown } | undefined;

  constructor(start: () => Run, keys: string[]) {
    this.#items = new Results(start, headingInserter(keys));
  }

  next(): Promise<IteratorResult<Group<Key, Row>, undefined>> {
    if (this.#calls.isEmpty && this.#skipAtOnce()) return Promise.resolve(this.#enter());
    return this.#calls.add(async () => {
      while (!this.#skipAtOnce() && (await this.#pullRow()));
      return this.#enter();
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

  /** Leaves the current group, and tells whether the items at hand reached the next. */
  #skipAtOnce(): boolean {
    this.#current = undefined;
    while (!this.#upcoming && this.#rowIn(this.#items.takeAtOnce()));
    return this.#upcoming !== undefined;
  }

  #enter(): IteratorResult<Group<Key, Row>, undefined> {
    const heading = this.#upcoming;
    if (!heading) return DONE;
    this.#upcoming = undefined;
    this.#current = new GroupRows(this.#nextRow);
    return { value: { key: heading.key as Key, rows: this.#current }, done: false };
  }

  readonly #nextRow = (rows: GroupRows<Row>): Promise<IteratorResult<unknown>> => {
    const isOpen = this.#calls.isEmpty && rows === this.#current && !rows.isFinished;
    const item = isOpen && this.#items.takeAtOnce();
    if (item) return Promise.resolve(stepOf(rows, this.#rowIn(item)));

    return this.#calls.add(async () => {
      if (rows.isFinished) return DONE;
      const row = rows === this.#current ? await this.#pullRow() : undefined;
      if (rows === this.#current) return stepOf(rows, row);
      throw new TypeError("a group's rows can be read only until the loop moves on from it");
    });
  };

  /** The next row, or nothing at a heading or at the end. */
  async #pullRow(): Promise<AnyRow | undefined> {
    if (this.#failure) throw this.#failure.error;
    try {
      return this.#rowIn((await this.#items.next()).value);
    } catch (error) {
      this.#failure = { error };
      throw error;
    }
  }

  /** A heading is kept for the next group. */
  #rowIn(item: Item | undefined): AnyRow | undefined {
    if (!(item instanceof Heading)) return item;
    this.#upcoming = item;
    return undefined;
  }
}

function stepOf<Row>(rows: GroupRows<Row>, row: AnyRow | undefined): IteratorResult<AnyRow> {
  rows.isFinished = !row;
  return row ? { value: row, done: false } : DONE;
}

const keyPickerFor = compiler<string[], (row: AnyRow) => AnyRow>((names) => {
  const properties = names.map((name) => `${propertyKey(name)}: row[${quote(name)}]`);
  return `(row) => ({ ${properties.join()} })`;
});

/** Gives a function that puts headings into each batch in turn, before the user can change it. */
function headingInserter(keys: string[]): (batch: object[], fields: Field[]) => Item[] {
  const keyOf = keyPickerFor([...new Set(keys)]);
  let isSameKey: (a: AnyRow, b: AnyRow) => boolean;
  let previous: AnyRow | undefined;
  return (batch, fields) => {
    isSameKey ??= keyEquality(fields.filter(({ name }) => keys.includes(name)));
    const items: Item[] = [];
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
    columns.every(({ name, compare }) => {
      const [x, y] = [a[name], b[name]];
      // The engine spells a decimal or a time in one way only, so texts that differ need no parsing.
      return x === y || (typeof x !== 'string' && compare(x, y) === 0);
    });
}
