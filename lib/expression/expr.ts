// Expressions are immutable trees of plan nodes. The engine checks their names and types.

import { checkLimit } from '../errors.js';
import * as check from '../options.js';
import type { Aggregate, ExprNode, Operation } from '../plan.js';
import { specOf, type ColumnType, type Kind, type ListKind, type Schema } from '../schema.js';
import { toLiteral } from './literal.js';
import { NestedMethods } from './nested-methods.js';
import { operatorError } from './operator-error.js';
import { Trace } from './trace.js';
import type * as T from './typing.js';
import type { shape } from './typing.js';

/** What a callback is given: an expression for each column. */
export type Columns<S extends Schema> = {
  readonly [C in keyof S]: S[C] extends ColumnType<infer K, infer N>
    ? Expr<'unknown' extends K ? 'unknown' : K, N>
    : never;
};

/** An expression that is true, false or null. */
export type Condition = T.Of<'boolean'>;

type Test<N extends T.Nulls, O = never> = Expr<'boolean', N | T.NullsOf<O>>;

const ASSOCIATIVE = new Set<Operation>(['and', 'or', 'coalesce', 'concat']);

const MAX_DEPTH = 256;
const MAX_NODES = 100_000;
const MAX_ROUNDING_DIGITS = 308;

/** A computation that the engine does for each row or group. A null operand gives null, as in SQL. */
export class Expr<K extends Kind = Kind, N extends T.Nulls = T.Nulls>
  extends NestedMethods<K, N>
  implements T.Typed<K, N>
{
  declare readonly [shape]: { kind: K; nulls: N };
  /** @internal */
  readonly node: ExprNode;
  readonly #depth: number = 1;
  readonly #nodes: number = 1;

  /** @internal */
  constructor(node: ExprNode, operands: Expr[] = []) {
    super();
    this.node = node;
    for (const operand of operands) {
      const level = 'call' in node && continuesChain(node.call[0], operand.node) ? 0 : 1;
      this.#depth = Math.max(this.#depth, operand.#depth + level);
      this.#nodes += operand.#nodes + level - 1;
      Trace.current?.unused.delete(operand.node);
    }
    checkLimit('levels in an expression', this.#depth, MAX_DEPTH);
    checkLimit('terms in an expression', this.#nodes, MAX_NODES);
    Trace.current?.unused.add(node);
  }

  /** Equal to. For null, use {@link isNull} or {@link is}. */
  eq<O extends T.Peer<K>>(other: O): Test<N, O> {
    return compare('eq', this, other);
  }

  /** Not equal to. */
  ne<O extends T.Peer<K>>(other: O): Test<N, O> {
    return compare('ne', this, other);
  }

  /** Less than. */
  lt<O extends T.Peer<K>>(other: O): Test<N, O> {
    return compare('lt', this, other);
  }

  /** Less than or equal to. */
  lte<O extends T.Peer<K>>(other: O): Test<N, O> {
    return compare('lte', this, other);
  }

  /** Greater than. */
  gt<O extends T.Peer<K>>(other: O): Test<N, O> {
    return compare('gt', this, other);
  }

  /** Greater than or equal to. */
  gte<O extends T.Peer<K>>(other: O): Test<N, O> {
    return compare('gte', this, other);
  }

  /** From `low` to `high`, both included. */
  between<L extends T.Peer<K>, H extends T.Peer<K>>(low: L, high: H): Test<N, L | H> {
    return call('and', [this.gte(low), this.lte(high)]);
  }

  /** Equal to one of `values`. */
  in<V extends T.ConstantFor<K> | null>(values: Iterable<V> & object): Test<N, V> {
    if (!check.hasMethod(values, Symbol.iterator)) {
      throw check.wrongType('the argument of in', 'an array or a Set', values);
    }
    const literals = Array.from(values, (value) => toLiteral(value, 'each value of in'));
    return new Expr({ in: [this.node, literals] }, [this]);
  }

  /** Like {@link eq}, but null is a value that equals itself. */
  is(other: T.Peer<K> | null): Test<false> {
    return call('is', [this, other]);
  }

  /** The opposite of {@link is}. */
  isNot(other: T.Peer<K> | null): Test<false> {
    return this.is(other).not();
  }

  isNull(): Test<false> {
    return call('isNull', [this]);
  }

  isNotNull(): Test<false> {
    return this.isNull().not();
  }

  /** False if any operand is false, or else null if any is null. */
  and<O extends (Condition | boolean)[]>(this: Condition, ...others: O): Test<N, O[number]> {
    Trace.current?.noteConditions(others);
    return chain('and', this, others);
  }

  /** True if any operand is true, or else null if any is null. */
  or<O extends (Condition | boolean)[]>(this: Condition, ...others: O): Test<N, O[number]> {
    Trace.current?.noteConditions(others);
    return chain('or', this, others);
  }

  not(this: Condition): Test<N> {
    return call('not', [this]);
  }

  /** The sum. A timestamp takes milliseconds, and a date days. */
  add<O extends T.Addend<K>>(
    this: T.NumberOrTimeExpr,
    other: O,
  ): Expr<T.Arithmetic<K, O>, N | T.NullsOf<O>> {
    return call('add', [this, other]);
  }

  /** The difference. That of timestamps is in milliseconds, and that of dates in days. */
  sub<O extends T.Addend<K> | T.Peer<K>>(
    this: T.NumberOrTimeExpr,
    other: O,
  ): Expr<T.Difference<K, O>, N | T.NullsOf<O>> {
    return call('sub', [this, other]);
  }

  mul<O extends T.Peer<K>>(
    this: T.NumberExpr,
    other: O,
  ): Expr<T.Arithmetic<K, O>, N | T.NullsOf<O>> {
    return call('mul', [this, other]);
  }

  /** The quotient, as a float. */
  div<O extends T.Peer<K>>(this: T.NumberExpr, other: O): Expr<'float', N | T.NullsOf<O>> {
    return call('div', [this, other]);
  }

  /** The remainder. Of integers and decimals, it is null where the divisor is zero. */
  mod<O extends T.Peer<K>>(
    this: T.NumberExpr,
    other: O,
  ): Expr<T.Arithmetic<K, O>, N | T.RemainderNulls<K, O>> {
    return call('mod', [this, other]);
  }

  /** The power, as a float. */
  pow<O extends T.Peer<K>>(this: T.NumberExpr, exponent: O): Expr<'float', N | T.NullsOf<O>> {
    return call('pow', [this, exponent]);
  }

  sqrt(this: T.NumberExpr): Expr<'float', N> {
    return call('sqrt', [this]);
  }

  abs(this: T.NumberExpr): Expr<T.Widened<K>, N> {
    return call('abs', [this]);
  }

  /** Rounded to `digits` places after the point. */
  round(this: T.NumberExpr, digits = 0): Expr<T.Widened<K>, N> {
    check.integer(-MAX_ROUNDING_DIGITS, MAX_ROUNDING_DIGITS)(digits, 'digits');
    return call('round', [this, digits]);
  }

  floor(this: T.NumberExpr): Expr<T.Widened<K>, N> {
    return call('floor', [this]);
  }

  ceil(this: T.NumberExpr): Expr<T.Widened<K>, N> {
    return call('ceil', [this]);
  }

  /** The first of this and `others` that is not null. */
  coalesce<O extends (T.Peer<K> | null)[]>(
    ...others: O
  ): Expr<T.Common<T.Typed<K> | O[number]>, T.AllNull<N, O>> {
    return chain('coalesce', this, others);
  }

  /** The value in another type. One that does not fit fails the query; null stays null. */
  cast<To extends Kind>(type: ColumnType<To>): Expr<To, N> {
    return new Expr({ cast: [this.node, specOf(type, 'the argument of cast')] }, [this]);
  }

  /** The number of a group's values that are not null. */
  count(): Expr<'int', false> {
    return aggregate('count', [this]);
  }

  /** The number of a group's different values, null aside. */
  countDistinct(): Expr<'int', false> {
    return aggregate('countDistinct', [this]);
  }

  /** The sum of a group's values, or null if it has none. Likewise `mean`, `min` and `max`. */
  sum(this: T.NumberExpr): Expr<T.Widened<K>, N | 'empty'> {
    return aggregate('sum', [this]);
  }

  mean(this: T.NumberExpr): Expr<'float', N | 'empty'> {
    return aggregate('mean', [this]);
  }

  min(): Expr<K, N | 'empty'> {
    return aggregate('min', [this]);
  }

  max(): Expr<K, N | 'empty'> {
    return aggregate('max', [this]);
  }

  /** The sample variance, or null with fewer than two values. Likewise `stddev`. */
  variance(this: T.NumberExpr): Expr<'float', true> {
    return aggregate('variance', [this]);
  }

  stddev(this: T.NumberExpr): Expr<'float', true> {
    return aggregate('stddev', [this]);
  }

  /** Pearson's correlation over the rows that have both values, or null if either never varies. */
  corr(this: T.NumberExpr, other: T.NumberExpr): Expr<'float', true> {
    return aggregate('corr', [this, other]);
  }

  /** The middle value, or halfway between the two in the middle. */
  median(this: T.NumberExpr): Expr<'float', N | 'empty'> {
    return aggregate('quantile', [this, 0.5]);
  }

  /** The value `fraction` of the way from the least to the greatest, interpolated. */
  quantile(this: T.NumberExpr, fraction: number): Expr<'float', N | 'empty'> {
    check.fraction(fraction, 'the argument of quantile');
    return aggregate('quantile', [this, fraction]);
  }

  /** The first of a group's values that is not null, in input order. Likewise `last`. */
  first(): Expr<K, N | 'empty'> {
    return aggregate('first', [this]);
  }

  last(): Expr<K, N | 'empty'> {
    return aggregate('last', [this]);
  }

  /** A group's values in input order, nulls included. */
  list(): Expr<ListKind<ColumnType<K, true extends N ? true : false>>, false> {
    return aggregate('list', [this]);
  }

  /** @internal JavaScript calls this for `r.a > 1`, `r.a + 1` and `${r.a}`. */
  [Symbol.toPrimitive](): never {
    throw operatorError('coercion');
  }
}

/** A constant as an expression. */
export function lit<V extends T.Constant | null>(value: V): Expr<T.KindOf<V>, T.NullsOf<V>> {
  Trace.current?.builders.add('lit');
  return new Expr({ literal: toLiteral(value, 'the argument of lit') });
}

/** `ifTrue` where `condition` is true, and `otherwise` where it is false or null. */
export function when<A extends T.Operand, B extends T.Operand>(
  condition: Condition | boolean,
  ifTrue: A,
  otherwise: B,
): Expr<T.Common<A | B>, T.NullsOf<A | B>> {
  Trace.current?.builders.add('when');
  Trace.current?.noteConditions([condition]);
  return call('when', [condition, ifTrue, otherwise]);
}

/** The number of rows in a group. */
export function count(): Expr<'int', false> {
  if (arguments.length > 0) throw new TypeError('count takes no argument; write r.a.count()');
  Trace.current?.builders.add('count');
  return aggregate('count', []);
}

export function toExpr(operand: unknown, name: string): Expr {
  if (operand instanceof Expr) return operand;
  return new Expr({ literal: toLiteral(operand, name) });
}

export function call<K extends Kind, N extends T.Nulls>(
  operation: Operation,
  operands: unknown[],
): Expr<K, N> {
  const exprs = operands.map((operand) => toExpr(operand, `an operand of ${operation}`));
  const parts = exprs.map(({ node }) => (continuesChain(operation, node) ? node.call[1] : node));
  return new Expr({ call: [operation, ([] as ExprNode[]).concat(...parts)] }, exprs);
}

/** `a.or(b).or(c)` becomes one call, so that a long chain is not a deep tree. */
function continuesChain(
  operation: Operation,
  operand: ExprNode,
): operand is Extract<ExprNode, { call: unknown }> {
  return ASSOCIATIVE.has(operation) && 'call' in operand && operand.call[0] === operation;
}

function chain<K extends Kind, N extends T.Nulls>(
  operation: Operation,
  first: unknown,
  others: unknown[],
): Expr<K, N> {
  return others.length === 0 ? (first as Expr<K, N>) : call(operation, [first, ...others]);
}

function compare<N extends T.Nulls>(
  operation: Operation,
  left: unknown,
  right: unknown,
): Expr<'boolean', N> {
  if (right === null) {
    throw new TypeError(`${operation}(null) is never true; use isNull(), isNotNull() or is(value)`);
  }
  return call(operation, [left, right]);
}

function aggregate<K extends Kind, N extends T.Nulls>(
  name: Aggregate,
  operands: unknown[],
): Expr<K, N> {
  const exprs = operands.map((operand) => toExpr(operand, `an operand of ${name}`));
  return new Expr({ aggregate: [name, exprs.map(({ node }) => node)] }, exprs);
}
