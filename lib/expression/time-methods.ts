import * as check from '../options.js';
import type { Operation } from '../plan.js';
import type { Kind } from '../schema.js';
import { call, type Expr } from './expr.js';
import { TextMethods } from './text-methods.js';
import type * as T from './typing.js';

export interface TimeOptions {
  /** An IANA name such as `'Europe/Oslo'`; by default, UTC. A date is the same in every zone. */
  timeZone?: string | undefined;
}

const UNITS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second'] as const;

/** What a time can be truncated to. A week starts on Monday. */
export type TimeUnit = (typeof UNITS)[number];

/** The methods of {@link Expr} for dates and timestamps, added to those for strings. */
export abstract class TimeMethods<K extends Kind, N extends T.Nulls> extends TextMethods<N> {
  year(this: T.TimeExpr, options?: TimeOptions): Expr<'int', N> {
    return inZone('year', [this], options);
  }

  /** From 1 to 12. */
  month(this: T.TimeExpr, options?: TimeOptions): Expr<'int', N> {
    return inZone('month', [this], options);
  }

  /** The day of the month, from 1. */
  day(this: T.TimeExpr, options?: TimeOptions): Expr<'int', N> {
    return inZone('day', [this], options);
  }

  hour(this: T.TimeExpr, options?: TimeOptions): Expr<'int', N> {
    return inZone('hour', [this], options);
  }

  minute(this: T.TimeExpr, options?: TimeOptions): Expr<'int', N> {
    return inZone('minute', [this], options);
  }

  second(this: T.TimeExpr, options?: TimeOptions): Expr<'int', N> {
    return inZone('second', [this], options);
  }

  /** The start of the year, month or other `unit` that the time is in. */
  truncate(this: T.TimeExpr, unit: TimeUnit, options?: TimeOptions): Expr<K, N> {
    return inZone('truncate', [this, check.oneOf(...UNITS)(unit, 'the unit of truncate')], options);
  }
}

function inZone<K extends Kind, N extends T.Nulls>(
  operation: Operation,
  operands: unknown[],
  options: unknown,
): Expr<K, N> {
  const { timeZone = 'UTC' } = check.checkOptions(operation, options, { timeZone: check.string });
  return call(operation, [...operands, timeZone]);
}
