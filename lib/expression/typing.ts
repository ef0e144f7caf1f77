// The engine's type rules, mirrored for the compiler. Nothing here exists at run time.

import type { ColumnType, CompositeKind, JsonKind, Kind, ListKind, ValueOf } from '../schema.js';

/**
 * When an expression may be null: `true` among its members if at any time, and `'empty'` if as
 * the aggregate of no rows. A union of these is the nullability of an operation on them.
 */
export type Nulls = boolean | 'empty';

/** The key of a property that only the compiler sees. */
export declare const shape: unique symbol;

/** What the compiler knows of an expression. */
export interface Typed<K extends Kind = Kind, N extends Nulls = Nulls> {
  readonly [shape]: { kind: K; nulls: N };
}

type Scalar = boolean | number | bigint | string | Uint8Array | Date;
type Collection =
  readonly unknown[] | ReadonlyMap<unknown, unknown> | { readonly [name: string]: unknown };

/** A JavaScript value that can stand in an expression. */
export type Constant = Scalar | Collection;

/** An expression or a value, of any type. */
export type Operand = Typed | Constant | null;

type Integer = 'int32' | 'int' | 'bigint';
type Float = 'float32' | 'float';
type Time = 'date' | 'timestamp' | 'exactTimestamp';
type Numeric = Integer | Float | 'decimal';

/** An expression of one of these kinds, or of one that is known only when the query runs. */
export type Of<K extends Kind> = Typed<K | 'unknown'>;
export type NumberExpr = Of<Numeric>;
export type IntegerExpr = Of<Integer>;
export type TextExpr = Of<'string'>;
export type TimeExpr = Of<Time>;
export type NumberOrTimeExpr = Of<Numeric | Time>;

/** The values that adapt to kind `K`. */
export type ConstantFor<K extends Kind> = K extends 'unknown'
  ? Constant
  : K extends Numeric
    ? number | bigint | (K extends 'decimal' ? string : never)
    : K extends Time
      ? Date | string
      : unknown extends ValueOf<K>
        ? Constant
        : ReadonlyArrays<NonNullable<ValueOf<K>>>;

type ReadonlyArrays<T> = T extends unknown[] ? Readonly<T> : T;

type Family<K extends Kind> = K extends 'unknown'
  ? Kind
  : K extends Numeric
    ? Numeric
    : K extends Time
      ? Time
      : K extends CompositeKind
        ? Extract<CompositeKind, Record<keyof K, unknown>>
        : K;

/** What kind `K` can be compared or computed with. */
export type Peer<K extends Kind> = Of<Family<K>> | ConstantFor<K>;

/** What can be added to kind `K`: to a time, a count of milliseconds or days. */
export type Addend<K extends Kind> = K extends Time ? Of<Integer> | number : Peer<K>;

export type KindOf<O> =
  O extends Typed<infer K>
    ? K
    : O extends number
      ? `${O}` extends `${string}.${string}`
        ? 'float'
        : 'int'
      : O extends string
        ? 'string'
        : O extends boolean
          ? 'boolean'
          : O extends bigint
            ? 'bigint'
            : O extends Date
              ? 'timestamp'
              : O extends Uint8Array
                ? 'bytes'
                : CollectionKind<O>;

/** An array of scalars is a list. Of other collections the compiler keeps just the JavaScript type. */
type CollectionKind<O> = O extends readonly (infer Element extends Scalar | null)[]
  ? ListKind<ColumnOf<Element, true>>
  : O extends object
    ? JsonKind<O>
    : never;

export type NullsOf<O> = O extends Typed<Kind, infer N> ? N : O extends null ? true : false;

/** The first kind in `Ranking` that is among `K`, or else `K`. */
type Widest<K extends Kind, Ranking> = Ranking extends [infer First extends Kind, ...infer Rest]
  ? First extends K
    ? First
    : Widest<K, Rest>
  : K;

type Ranking = [
  ...['unknown', 'exactTimestamp', 'timestamp', 'date'],
  ...['float', 'float32', 'decimal', 'bigint', 'int'],
];

/** The expressions among operands `O`. */
type Exprs<O> = Extract<O, Typed>;

/** The kind that holds all of operands `O`. Values adapt to a decimal, time or nested value. */
export type Common<O> = [Extract<KindOf<Exprs<O>>, 'decimal' | Time | CompositeKind>] extends [
  never,
]
  ? Widest<KindOf<O>, Ranking>
  : Widest<KindOf<Exprs<O>>, Ranking>;

/** Arithmetic is done in 64 bits. */
export type Widened<K extends Kind> = K extends 'int32' ? 'int' : K extends 'float32' ? 'float' : K;

export type Arithmetic<K extends Kind, O> = Widened<Common<Typed<K> | O>>;

/** A time less a time is a count of milliseconds or days. */
export type Difference<K extends Kind, O> = K extends Time
  ? KindOf<O> extends Integer
    ? K
    : KindOf<O> extends 'unknown'
      ? 'unknown'
      : K | KindOf<O> extends 'date' | 'timestamp' | 'string'
        ? 'int'
        : 'float'
  : Arithmetic<K, O>;

/** An exact remainder by zero is null, which only a constant divisor rules out. */
export type RemainderNulls<K extends Kind, O> =
  Arithmetic<K, O> extends Float ? NullsOf<O> : O extends Typed ? true : false;

/** The first of two values that is not null is null only if both are. */
type BothNull<A, B> = [A] extends [false]
  ? false
  : [B] extends [false]
    ? false
    : true extends A & B
      ? true
      : 'empty';

export type AllNull<N extends Nulls, Operands> = Operands extends [infer First, ...infer Rest]
  ? AllNull<BothNull<N, NullsOf<First>>, Rest>
  : N;

/** The column that operand `O` makes, where each of `NullWhen` can come about. */
export type ColumnOf<O, NullWhen extends Nulls> = ColumnType<
  [KindOf<O>] extends [never] ? 'unknown' : KindOf<O>,
  [NullsOf<O> & NullWhen] extends [never] ? false : true
>;
