// The schema that each step gives, for the compiler. Nothing here exists at run time.

import type { ColumnOf, Common, Nulls, Operand, Typed } from '../expression/typing.js';
import type { ColumnType, Flat, ListKind, Schema } from '../schema.js';

/** What the callback of `select`, `derive` or `aggregate` returns. A boolean needs `lit`. */
export type Selection = Record<string, Exclude<Operand, boolean>>;

/** Flattens a computed type, and tells the compiler that it is a schema. */
export type AsSchema<T> = Flat<T> extends infer S extends Schema ? S : never;

/** The names that `S` spells out, leaving aside the index signature of an unknown schema. */
export type KnownName<S> = keyof { [C in keyof S as string extends C ? never : C]: true };

/** Unlike `Omit`, this keeps the known columns of a schema that is partly unknown. */
export type Without<S, Names> = { [C in keyof S as C extends Names ? never : C]: S[C] };

export type Picked<S, Names extends keyof S> = AsSchema<{ [C in Names]: S[C] }>;

/** The columns of a selection, where each of `NullWhen` can come about. */
export type Computed<E, NullWhen extends Nulls = true> = AsSchema<{
  -readonly [C in keyof E]: ColumnOf<E[C], NullWhen>;
}>;

/** The columns of `S` and of `Added`, which wins a clash. */
export type Extended<S, Added> = AsSchema<Without<S, KnownName<Added>> & Added>;

/** A map whose every key is a column of `S`, and whose values are `To`. */
export type ByColumn<S, M, To> = { [C in keyof M]: C extends keyof S ? To : never };

export type Renamed<S, M> = Extended<
  Without<S, keyof M>,
  { -readonly [C in keyof M as M[C] & string]: S[C & keyof S] }
>;

export type Nullable<S> = {
  [C in keyof S]: S[C] extends ColumnType<infer K> ? ColumnType<K, true> : never;
};

/** The column that holds the values of each in the union `T`. */
export type CommonColumn<T> = [T] extends [ColumnType<infer K, infer N>]
  ? ColumnType<Common<Typed<K>>, true extends N ? true : false>
  : never;

/** The schema of a concat or a merge, whose inputs have the schemas in the union `S`. */
export type Unified<S, Names extends keyof S = keyof S> = AsSchema<{
  [C in Names]: CommonColumn<S[C]>;
}>;

type Unshared<A, B> = Exclude<KnownName<A>, keyof B> & string;

/** Makes a column that only one of two schemas has a compile error. */
export type SameColumns<A, B> = [Unshared<A, B> | Unshared<B, A>] extends [never]
  ? unknown
  : Record<`only one side has the column ${Unshared<A, B> | Unshared<B, A>}`, never>;

type ElementOf<T> =
  T extends ColumnType<infer K>
    ? 'unknown' extends K
      ? T
      : K extends ListKind<infer Element>
        ? Element
        : never
    : never;

/** The names of the columns that may be lists. */
export type ListName<S> = {
  [C in keyof S]: S[C] extends ColumnType<infer K>
    ? K extends ListKind | 'unknown'
      ? C
      : never
    : never;
}[keyof S] &
  string;

export type Exploded<S, C extends keyof S> = Extended<S, Record<C, ElementOf<S[C]>>>;
