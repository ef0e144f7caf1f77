import { checkLimit, isIdentifier, show } from './errors.js';
import * as check from './options.js';
import type { Field, NestedSpec, ScalarSpec, TypeSpec } from './plan.js';

/** The JavaScript value of each scalar kind of column. */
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

export interface JsonKind<T = unknown> {
  readonly json: T;
}

export interface ListKind<Element = ColumnType> {
  readonly list: Element;
}

export interface TupleKind<Parts = readonly ColumnType[]> {
  readonly tuple: Parts;
}

export interface StructKind<Fields = Schema> {
  readonly struct: Fields;
}

export interface MapKind<Key = ColumnType, Mapped = ColumnType> {
  readonly map: readonly [Key, Mapped];
}

export type CompositeKind = JsonKind | ListKind | TupleKind | StructKind | MapKind;

/** What the compiler knows of a column's type. */
export type Kind = keyof Values | CompositeKind;

/** The JavaScript value of kind `K`, when it is not null. */
export type ValueOf<K> = 'unknown' extends K ? unknown : KnownValue<K>;

type KnownValue<K> = K extends keyof Values
  ? Values[K]
  : K extends JsonKind<infer T>
    ? T
    : K extends ListKind<infer Element>
      ? Value<Element>[]
      : K extends MapKind<infer Key, infer Mapped>
        ? Map<Value<Key>, Value<Mapped>>
        : K extends TupleKind<infer Parts> | StructKind<infer Parts>
          ? { -readonly [P in keyof Parts]: Value<Parts[P]> }
          : never;

declare const shape: unique symbol;

/** The type of a column. Make one with {@link t}. */
export class ColumnType<K extends Kind = Kind, N extends boolean = boolean> {
  declare readonly [shape]: K;
  /** The name of the function of `t` that makes this type. */
  declare readonly kind: Exclude<TypeSpec['kind'], 'null'>;
  /** Of a decimal: its digits in all. */
  declare readonly precision?: number;
  /** Of a decimal: its digits after the point. */
  declare readonly scale?: number;
  /** Of a timestamp. */
  declare readonly unit?: 'ms' | 'us' | 'ns';
  /** @internal Of a nested type. */
  declare readonly parts?: Field[];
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
    const written = argumentsOf(specOf(this, 'the type'));
    return `t.${this.kind}(${written})${this.isNullable ? '.nullable()' : ''}`;
  }
}

function argumentsOf(spec: TypeSpec): string {
  if (spec.kind === 'decimal') return `${spec.precision}, ${spec.scale}`;
  if (spec.kind === 'timestamp') return spec.unit === 'ms' ? '' : `'${spec.unit}'`;
  if (!('parts' in spec)) return '';
  if (spec.kind !== 'struct') return spec.parts.map(typeOf).join(', ');
  const key = (name: string) => (isIdentifier(name) ? name : JSON.stringify(name));
  return `{ ${spec.parts.map((part) => `${key(part.name)}: ${typeOf(part)}`).join(', ')} }`;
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
  T extends ColumnType<infer K, infer N> ? ValueOf<K> | (true extends N ? null : never) : never;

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
export const MAX_LEVELS = 64;
/** Of one type, at all its levels together. */
const MAX_PARTS = 10_000;

function simple<K extends Exclude<ScalarSpec['kind'], 'decimal' | 'timestamp' | 'null'>>(kind: K) {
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

function nested<K extends CompositeKind>(
  kind: NestedSpec['kind'],
  types: [name: string, type: unknown][],
): ColumnType<K, false> {
  if (types.length === 0) throw new TypeError(`a ${kind} must have at least one part`);
  const parts = types.map(([name, type]) => {
    const label = kind === 'struct' ? `field ${show(name)}` : 'each part';
    if (type instanceof SerialType) throw new TypeError(`${label} of a ${kind} cannot be serial`);
    return fieldOf(name, type, `${label} of a ${kind}`);
  });
  let count = 0;
  for (let level = parts, depth = 1; level.length > 0; depth++) {
    checkLimit('levels in a type', depth, MAX_LEVELS);
    checkLimit('parts in a type', (count += level.length), MAX_PARTS);
    level = level.flatMap(({ type }) => ('parts' in type ? type.parts : []));
  }
  return new ColumnType({ kind, parts }, false);
}

const unnamed = (types: unknown[]) => types.map((type): [string, unknown] => ['', type]);

function list<Element extends ColumnType>(element: Element): ColumnType<ListKind<Element>, false> {
  if (arguments.length > 1) throw new TypeError('a list has one type of element; see t.tuple');
  return nested('list', unnamed([element]));
}

function tuple<Parts extends [ColumnType, ...ColumnType[]]>(
  ...parts: Parts
): ColumnType<TupleKind<Parts>, false> {
  return nested('tuple', unnamed(parts));
}

function struct<Fields extends Schema>(fields: Fields): ColumnType<StructKind<Fields>, false> {
  const types = check.entries(fields, 'the argument of struct');
  for (const [name] of types) check.string(name, 'the name of a field');
  return nested('struct', types);
}

function map<Key extends ColumnType, Mapped extends ColumnType>(
  key: Key,
  value: Mapped,
): ColumnType<MapKind<Key, Mapped>, false> {
  return nested('map', unnamed([key, value]));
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
  /** Any value that JSON holds exactly. `T` is for the compiler, and is not checked. */
  json: <T = unknown>(): ColumnType<JsonKind<T>, false> => new ColumnType({ kind: 'json' }, false),
  /** An array of any length. */
  list,
  /** An array with a type for each place. */
  tuple,
  /** An object with a type for each field. */
  struct,
  /** A `Map`, which keeps the order of its entries. */
  map,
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

/** `label` is what to call `type` in an error. */
export function fieldOf(name: string, type: unknown, label: string): Field {
  return { name, type: specOf(type, label), nullable: (type as ColumnType).isNullable };
}

export const toFields: check.Check<Field[]> = (schema, name) =>
  columnEntries(schema, name).map(([column, type]) =>
    fieldOf(column, type, `column ${show(column)} of ${name}`),
  );

export function typeOf({ type, nullable, serial }: Field & { serial?: boolean }): ColumnType {
  return serial ? new SerialType() : new ColumnType(type, nullable);
}

export function toSchema(fields: Field[]): Schema {
  return Object.fromEntries(fields.map((field) => [field.name, typeOf(field)]));
}
