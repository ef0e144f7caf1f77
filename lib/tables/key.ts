import { show } from '../errors.js';
import { ruleFor } from '../frames/rules.js';
import type { FrameValue, StoredColumn } from '../native.js';
import * as check from '../options.js';
import type { Field } from '../plan.js';
import type { Name, Schema, Value } from '../schema.js';
import { Misfit } from '../values/misfit.js';
import { isComposite, textWriter } from '../values/wire.js';
import { RECORD_ID } from './definition.js';

/** A key's columns: one, or a list. */
export type KeyNames<S> = Name<S> | readonly Name<S>[];

/** A value of the key `K`: its column's, an array for several columns, or else a record id. */
export type Key<S extends Schema, K> = K extends string
  ? Value<S[K]>
  : K extends readonly [infer Only extends string]
    ? Value<S[Only]>
    : K extends readonly string[]
      ? { -readonly [I in keyof K]: Value<S[K[I] & string]> }
      : number;

/** What a call takes for a key: an array need not be mutable. */
export type KeyArgument<S extends Schema, K> = K extends readonly [string, string, ...string[]]
  ? Readonly<Key<S, K>>
  : Key<S, K>;

/** Checks a value of a column that cannot be null, and gives it as it would stand in a frame. */
export function valueCheck({ type }: Field, name: string): (value: unknown) => FrameValue {
  if (isComposite(type)) return compositeCheck(textWriter(type), name);
  const { fits, convert, expected } = ruleFor(type);
  return (value) => {
    if (!fits(value)) throw check.wrongType(name, expected, value);
    return convert ? convert(value as never) : (value as FrameValue);
  };
}

function compositeCheck(write: (value: unknown) => string, name: string) {
  return (value: unknown) => {
    try {
      return write(value);
    } catch (thrown) {
      throw Misfit.inArgument(thrown, name);
    }
  };
}

/** Goes between keys as the user writes them and as the engine takes them. */
export class KeyFormat {
  readonly columns: StoredColumn[];
  /** The same as {@link values}, but a key of one column is not put in an array. */
  readonly lookup: (key: unknown) => FrameValue | FrameValue[];
  readonly #checks: ((value: unknown) => FrameValue)[];
  /** Whether the key is one list or tuple, so that an array is its value and not its columns'. */
  readonly #isArray: boolean;

  constructor(columns: StoredColumn[]) {
    this.columns = columns;
    this.#checks = columns.map((column) =>
      valueCheck(
        column,
        column.name === RECORD_ID ? 'a record id' : `the key ${show(column.name)}`,
      ),
    );
    const [first] = this.#checks;
    this.#isArray = columns.length === 1 && ['list', 'tuple'].includes(columns[0]!.type.kind);
    if (columns.length > 1) this.lookup = (key) => this.values(key);
    else if (this.#isArray) this.lookup = first!;
    else this.lookup = (key) => first!(Array.isArray(key) && key.length === 1 ? key[0] : key);
  }

  /** What a key has for each of its columns, unchecked. */
  parts(key: unknown): unknown[] {
    return Array.isArray(key) && !this.#isArray ? key : [key];
  }

  /** The values of a whole key. */
  values(key: unknown): FrameValue[] {
    if (this.parts(key).length !== this.columns.length) throw this.#misshapen(key);
    return this.prefix(key);
  }

  /** The values of a key, or of its first columns. */
  prefix(key: unknown): FrameValue[] {
    const parts = this.parts(key);
    if (parts.length > this.columns.length) throw this.#misshapen(key);
    return Array.from(parts, (value, position) => this.#checks[position]!(value));
  }

  /**
   * Reads the key of a row that is being written, through `valueOf`. The function that it gives
   * completes the key with the serial that the engine assigned.
   */
  pending(valueOf: (column: string) => unknown): (serial: number) => unknown {
    const parts = this.columns.map(({ name, serial }) => (serial ? undefined : valueOf(name)));
    return (serial) =>
      parts.length === 1 ? (parts[0] ?? serial) : parts.map((part) => part ?? serial);
  }

  #misshapen(key: unknown): TypeError {
    const names = this.columns.map(({ name }) => name).join(', ');
    return check.wrongType(
      'the key',
      this.columns.length > 1 ? `an array of [${names}]` : 'a single value',
      key,
    );
  }
}
