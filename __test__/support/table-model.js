// What a table's writes mean, on a plain Map. A write that fails throws, and changes nothing.

import { keyText, sort } from './oracle.js';

/** Stands for the hidden key of a table that has none. */
export const RECORD_ID = '#id';

const textOf = (row, columns) => columns.map((name) => keyText(row[name])).join();

const duplicate = () => Object.assign(new Error('a duplicate'), { code: 'DUPLICATE_KEY' });

/** A bulk write that hands a unique value from row to row, which the API leaves open. */
export class Unspecified extends Error {}

export class TableModel {
  indexes = {};
  #rows = new Map();
  #nextSerial = 1;
  /** For each unique index, the key of the row that holds each value. */
  #holders = new Map();
  #sorted;

  /** `columns` maps names to `{ kind, nullable? }`; `serial` names one of them. */
  constructor({ columns, key, serial }) {
    this.columns = { ...columns };
    this.key = key;
    this.serial = serial;
  }

  get size() {
    return this.#rows.size;
  }

  get keyOrder() {
    return this.key.map((column) => ({ column, kind: this.columns[column]?.kind }));
  }

  /** The rows in key order. */
  scan() {
    return (this.#sorted ??= sort([...this.#rows.values()], this.keyOrder));
  }

  /** The stored row that has the key of `row`. */
  get(row) {
    return this.#rows.get(textOf(row, this.key));
  }

  /** Gives the rows as they are stored. */
  put(given, { replace }) {
    let next = this.#nextSerial;
    const blank = Object.fromEntries(Object.keys(this.columns).map((name) => [name, null]));
    const rows = given.map((values) => {
      const row = { ...blank, ...values };
      if (this.serial) next = Math.max(next, (row[this.serial] ??= next) + 1);
      return row;
    });
    const changed = new Map(rows.map((row) => [textOf(row, this.key), row]));
    const clashes = changed.size < rows.length || rows.some((row) => this.get(row));
    if (clashes && !replace) throw duplicate();
    this.#checkUnique(changed);
    this.delete(rows);
    for (const [key, row] of changed) this.#add(key, row);
    this.#nextSerial = next;
    return rows;
  }

  /** Gives how many of the rows existed. */
  update(rows, changes) {
    const found = rows.map((row) => this.get(row)).filter(Boolean);
    const changed = found.map((row) => ({ ...row, ...changes }));
    return this.put(changed, { replace: true }).length;
  }

  /** Gives how many of the rows existed. */
  delete(rows) {
    const before = this.size;
    for (const row of rows.map((keyed) => this.get(keyed)).filter(Boolean)) {
      this.#rows.delete(textOf(row, this.key));
      for (const [name, holders] of this.#holders) holders.delete(this.#uniqueText(name, row));
    }
    this.#sorted = undefined;
    return before - this.size;
  }

  addColumn(name, type) {
    this.columns[name] = type;
    this.#refill([...this.#rows].map(([key, row]) => [key, { ...row, [name]: null }]));
  }

  addIndex(name, index) {
    if (index.unique) {
      const whole = this.scan().filter((row) => index.on.every((column) => row[column] !== null));
      if (new Set(whole.map((row) => textOf(row, index.on))).size < whole.length) throw duplicate();
    }
    this.indexes[name] = index;
    this.#refill([...this.#rows]);
  }

  dropIndex(name) {
    delete this.indexes[name];
    this.#holders.delete(name);
  }

  /** Gives a function that undoes every write made since. */
  savepoint() {
    const [entries, nextSerial] = [[...this.#rows], this.#nextSerial];
    return () => {
      this.#refill(entries);
      this.#nextSerial = nextSerial;
    };
  }

  #uniqueText(name, row) {
    const { on } = this.indexes[name];
    return on.some((column) => row[column] === null) ? undefined : textOf(row, on);
  }

  #checkUnique(changed) {
    let handedOver = false;
    for (const [name, holders] of this.#holders) {
      const taken = new Set();
      for (const [key, row] of changed) {
        const text = this.#uniqueText(name, row);
        if (text === undefined) continue;
        const holder = holders.get(text) ?? key;
        if (taken.has(text) || !changed.has(holder)) throw duplicate();
        handedOver ||= holder !== key;
        taken.add(text);
      }
    }
    if (handedOver) throw new Unspecified();
  }

  #add(key, row) {
    this.#rows.set(key, row);
    for (const [name, holders] of this.#holders) {
      const text = this.#uniqueText(name, row);
      if (text !== undefined) holders.set(text, key);
    }
  }

  #refill(entries) {
    const unique = Object.keys(this.indexes).filter((name) => this.indexes[name].unique);
    this.#holders = new Map(unique.map((name) => [name, new Map()]));
    this.#rows = new Map();
    this.#sorted = undefined;
    for (const [key, row] of entries) this.#add(key, row);
  }
}

/** `{ value }` or `{ code }`, so that a success and a failure compare alike. */
export function outcomeOf(apply) {
  try {
    return { value: apply() };
  } catch (error) {
    if (error.code === undefined) throw error;
    return { code: error.code };
  }
}

/** Checks a write's `promise` against the model's outcome, whose value may be left open. */
export async function assertOutcome(t, promise, expected, label) {
  const actual = await promise.then(
    (value) => ({ value: expected.value === undefined ? undefined : value }),
    (error) => ({ code: error.code === expected.code ? error.code : error.stack }),
  );
  t.deepEqual(actual, expected, label);
}
