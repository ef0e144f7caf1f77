import * as check from '../options.js';
import type { ColumnType, ListKind } from '../schema.js';
import { call, type Expr } from './expr.js';
import { isRegExp, toPattern } from './pattern.js';
import type * as T from './typing.js';

type Text = T.TextExpr | string;
type Position = T.IntegerExpr | number;

/** The methods of {@link Expr} for strings. They act as JavaScript's do, but count code points. */
export abstract class TextMethods<N extends T.Nulls> {
  lower(this: T.TextExpr): Expr<'string', N> {
    return call('lower', [this]);
  }

  upper(this: T.TextExpr): Expr<'string', N> {
    return call('upper', [this]);
  }

  /** Without the white space at either end. */
  trim(this: T.TextExpr): Expr<'string', N> {
    return call('trim', [this]);
  }

  /** From code point `start` up to `end`. A negative position counts from the end. */
  slice<S extends Position, E extends Position = number>(
    this: T.TextExpr,
    start: S,
    end?: E,
  ): Expr<'string', N | T.NullsOf<S | E>> {
    const positions = end === undefined ? [start] : [start, end];
    return call('slice', [this, ...positions.map(toPosition)]);
  }

  /** This and then `others`. It is null if any is. */
  concat<O extends Text[]>(
    this: T.TextExpr,
    ...others: O
  ): Expr<'string', N | T.NullsOf<O[number]>> {
    return call('concat', [this, ...others]);
  }

  startsWith<O extends Text>(this: T.TextExpr, prefix: O): Expr<'boolean', N | T.NullsOf<O>> {
    return call('startsWith', [this, prefix]);
  }

  endsWith<O extends Text>(this: T.TextExpr, suffix: O): Expr<'boolean', N | T.NullsOf<O>> {
    return call('endsWith', [this, suffix]);
  }

  /** Whether a regular expression matches anywhere. It may have no lookaround or backreference. */
  matches(this: T.TextExpr, pattern: RegExp | string): Expr<'boolean', N> {
    return call('matches', [this, toPattern(pattern, 'matches')]);
  }

  /** The parts between each `separator`. An empty one gives the code points. */
  split<O extends Text | RegExp>(
    this: T.TextExpr,
    separator: O,
  ): Expr<ListKind<ColumnType<'string', false>>, N | T.NullsOf<O>> {
    if (!isRegExp(separator)) return call('split', [this, separator]);
    return call('splitByPattern', [this, toPattern(separator, 'split')]);
  }
}

/** `Infinity` is past the end of any string, as is the largest safe integer. */
function toPosition(position: unknown): unknown {
  if (typeof position !== 'number') return position;
  const most = Number.MAX_SAFE_INTEGER;
  // Adding 0 turns -0, which the engine would take for a float, into 0.
  const clamped = Math.max(-most, Math.min(position, most)) + 0;
  if (Number.isInteger(clamped)) return clamped;
  throw check.outOfRange('a position of slice', 'a whole number', position);
}
