// The types of the parts of nested values and JSON, for the compiler. Nothing here exists at run time.

import type { ColumnType, JsonKind, Kind, ListKind, MapKind } from '../schema.js';
import type { StructKind, TupleKind } from '../schema.js';
import type { Of, Operand, Peer } from './typing.js';

export type KindIn<Part> = Part extends ColumnType<infer K> ? K : never;
export type NullsIn<Part> = Part extends ColumnType<Kind, infer N> ? N : never;

type Unknown = ColumnType<'unknown'>;
type OrNull<Part> = ColumnType<KindIn<Part>, true>;

/** Nothing checks that JSON is of its declared type, so any part of it may be missing. */
type JsonPart<T> = ColumnType<JsonKind<unknown extends T ? unknown : NonNullable<T>>, true>;

/** The names that any of the objects among `T` has. */
type MemberName<T> = unknown extends T
  ? string
  : T extends readonly unknown[] | string | number | boolean | null
    ? never
    : keyof T & string;

type Member<T, Name> = unknown extends T ? unknown : T extends object ? T[Name & keyof T] : never;
type Item<T> = unknown extends T ? unknown : T extends readonly (infer E)[] ? E : never;

export type FieldName<K> = K extends 'unknown'
  ? string
  : K extends StructKind<infer Fields>
    ? keyof Fields & string
    : K extends JsonKind<infer T>
      ? MemberName<T>
      : never;

export type Field<K, Name> =
  K extends StructKind<infer Fields>
    ? Fields[Name & keyof Fields]
    : K extends JsonKind<infer T>
      ? JsonPart<Member<T, Name>>
      : Unknown;

/** A tuple's parts by the text of their index, from the front and from the back. */
type Indexed<Parts, Passed extends unknown[] = [unknown]> = Parts extends [
  ...infer Rest,
  infer Last,
]
  ? Record<`${Rest['length']}` | `-${Passed['length']}`, Last> & Indexed<Rest, [...Passed, unknown]>
  : unknown;

type NumberIn<Text> = Text extends `${infer Value extends number}` ? Value : never;

export type Index<K> = K extends 'unknown' | ListKind<unknown> | JsonKind
  ? Of<'int32' | 'int' | 'bigint'> | number
  : K extends TupleKind<infer Parts>
    ? NumberIn<keyof Indexed<Parts>>
    : never;

export type Element<K, I> =
  K extends ListKind<infer Part>
    ? OrNull<Part>
    : K extends TupleKind<infer Parts>
      ? Indexed<Parts>[`${I & number}` & keyof Indexed<Parts>]
      : K extends JsonKind<infer T>
        ? JsonPart<Item<T>>
        : Unknown;

export type Key<K> = K extends 'unknown'
  ? Operand
  : K extends MapKind<infer Part, unknown>
    ? Peer<KindIn<Part>>
    : K extends JsonKind
      ? Peer<'string'>
      : never;

export type Mapped<K> =
  K extends MapKind<unknown, infer Part>
    ? OrNull<Part>
    : K extends JsonKind<infer T>
      ? JsonPart<Member<T, MemberName<T>>>
      : Unknown;

/** What `length` applies to. */
export type Sized = Of<'string' | ListKind | MapKind | JsonKind>;

/** Only an array has a length in JSON. */
export type LengthNulls<K> = K extends JsonKind ? true : false;

/** What `includes` can look for: a part of a string, or an element of a list. */
export type Included<K> = K extends 'unknown'
  ? Exclude<Operand, null>
  : K extends 'string'
    ? Peer<'string'>
    : K extends ListKind<infer Part>
      ? Peer<KindIn<Part>>
      : never;
