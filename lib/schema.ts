import { checkLimit, show } from './errors.js';
import * as check from './options.js';
import type { Field, TypeSpec } from './plan.js';

/** The JavaScript value of each kind of column. */
export interface Values {
  boolean: boolean;
  int32: number;
  int: number;
  bigint: bigint;
  float32: number;
  float: number;
  decimal: string;
  string: string;
  bytes: Uint8Array;
  date: string;
  timestamp: Date;
  /** A timestamp in microseconds or nanoseconds, which a `Date` cannot hold. */
  exactTimestamp: string;
  /** A column whose type is inferred when the query runs. */
  unknown: unknown;
}

/** What the compiler knows of a column's type. */
export type Kind = keyof Values;

declare const shape: unique symbol;

/** The type of a column. Make one with {@link t}. */
export class ColumnType<K extends Kind = Kind, N extends boolean = boolean> {
  declare readonly [shape]: K;
  /** The name of the function of `t` that makes this type. */
  declare readonly kind: TypeSpec['kind'];
  /** Of a decimal: its digits in all. */
  declare readonly precision?: number;
  /** Of a decimal: its digits after the point. */
  declare readonly scale?: number;
  /** Of a timestamp. */
  declare readonly unit?: 'ms' | 'us' | 'ns';
  declare readonly isNullable: N;

  /** @internal */
  constructor(spec: TypeSpec, isNullable: N) {
    Object.freeze(Object.assign(this, spec, { isNullable }));
  }

  /** This type, with `null` among its values. */
  nullable(): ColumnType<K, true> {
    return new ColumnType(specOf(this, 'the type'), true);
  }

  /** The type as it is written: `t.decimal(10, 2).nullable()`. */
  toString(): string {
    const decimal = this.kind === 'decimal' ? `${this.precision}, ${this.scale}` : '';
    const unit = this.unit && this.unit !== 'ms' ? `'${this.unit}'` : '';
    return `t.${this.kind}(${decimal}${unit})${this.isNullable ? '.nullable()' : ''}`;
  }
}

/** An `int` that a table numbers from 1 when a row comes without it. */
export class SerialType extends ColumnType<'int', false> {
  /** @internal */
  constructor() {
    super({ kind: 'int' }, false);
  }

  get isSerial(): true {
    return true;
  }

  override nullable(): never {
    throw new TypeError('a serial column cannot be nullable');
  }

  override toString(): string {
    return 't.serial()';
  }
}

/** Column types by name. */
export type Schema = Record<string, ColumnType>;

/** The schema of a source that was given none: any column name compiles, and values are `unknown`. */
export type UnknownSchema = Record<string, ColumnType<'unknown'>>;

/** The names of a schema's columns. */
export type Name<S> = keyof S & string;

/** Makes an intersection or a mapped type read as one object. */
export type Flat<T> = { [Key in keyof T]: T[Key] } & {};

/** The JavaScript value of a column of type `T`. */
export type Value<T> =
  T extends ColumnType<infer K, infer N> ? Values[K] | (true extends N ? null : never) : never;

type OptionalName<S> = {
  [C in keyof S]: S[C] extends SerialType ? C : null extends Value<S[C]> ? C : never;
}[keyof S];

/** A row as a query gives it. */
export type Row<S extends Schema> = { -readonly [C in keyof S]: Value<S[C]> } & {};

/** A row as a table takes it: serial and nullable columns may be left out. */
export type NewRow<S extends Schema> = Flat<
  Omit<Row<S>, OptionalName<S>> & { [C in OptionalName<S>]?: Value<S[C]> | undefined }
>;

const MAX_PRECISION = 38;
const MAX_COLUMNS = 10_000;

function simple<K extends Exclude<TypeSpec['kind'], 'decimal' | 'timestamp'>>(kind: K) {
  return (): ColumnType<K, false> => new ColumnType({ kind } as TypeSpec, false);
}

function decimal(precision: number, scale: number): ColumnType<'decimal', false> {
  check.integer(1, MAX_PRECISION)(precision, 'precision');
  check.integer(0, precision)(scale, 'scale');
  return new ColumnType({ kind: 'decimal', precision, scale }, false);
}

function timestamp(unit?: 'ms'): ColumnType<'timestamp', false>;
function timestamp(unit: 'us' | 'ns'): ColumnType<'exactTimestamp', false>;
function timestamp(unit: unknown = 'ms'): ColumnType {
  const spec = { kind: 'timestamp', unit: check.oneOf('ms', 'us', 'ns')(unit, 'unit') } as const;
  return new ColumnType(spec, false);
}

/** The column types. None holds `null` until `.nullable()` is called on it. */
export const t = Object.freeze({
  boolean: simple('boolean'),
  /** A 32-bit signed integer. */
  int32: simple('int32'),
  /** Any safe integer, as a `number`. */
  int: simple('int'),
  /** A 64-bit signed integer, as a `bigint`. */
  bigint: simple('bigint'),
  /** A 32-bit float. Values are rounded to the nearest. */
  float32: simple('float32'),
  /** A 64-bit float: any `number`. */
  float: simple('float'),
  /** An exact number of `precision` digits, `scale` of them after the point, as a `string`. */
  decimal,
  string: simple('string'),
  /** A `Uint8Array`. */
  bytes: simple('bytes'),
  /** A calendar day, as `'2031-03-30'`. */
  date: simple('date'),
  /** An instant: a `Date`, or an exact ISO `string` in `'us'` and `'ns'`. */
  timestamp,
  /** An `int` that a table assigns on insert, counting from 1. */
  serial: (): SerialType => new SerialType(),
});

export function specOf(type: unknown, name: string): TypeSpec {
  if (!(type instanceof ColumnType)) throw check.wrongType(name, 'a type such as t.int()', type);
  const { isNullable: _, ...spec } = type;
  return spec as TypeSpec;
}

/** The properties of an object that holds something for each of one or more columns. */
export function columnEntries(columns: unknown, name: string): [string, unknown][] {
  const entries = check.entries(columns, name);
  if (entries.length === 0) throw new TypeError(`${name} must have at least one column`);
  checkColumnCount(entries.length);
  return entries.map(([column, value]) => [columnName(column), value]);
}

export function checkColumnCount(count: number): void {
  checkLimit('columns', count, MAX_COLUMNS);
}

export function columnName(value: unknown): string {
  return check.string(value, 'a column name');
}

export const toFields: check.Check<Field[]> = (schema, name) =>
  columnEntries(schema, name).map(([column, type]) => ({
    name: column,
    type: specOf(type, `column ${show(column)} of ${name}`),
    nullable: (type as ColumnType).isNullable,
  }));

export function typeOf({ type, nullable, serial }: Field & { serial?: boolean }): ColumnType {
  return serial ? new SerialType() : new ColumnType(type, nullable);
}

export function toSchema(fields: Field[]): Schema {
  return Object.fromEntries(fields.map((field) => [field.name, typeOf(field)]));
}
