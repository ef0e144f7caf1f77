import type { ExprNode } from '../plan.js';

/**
 * What one callback did with expressions as it ran. `x && y` leaves a mark here even from a helper
 * whose source is out of sight: it builds `x` and then drops it.
 */
export class Trace {
  /** The trace of the callback that is running. */
  static current: Trace | undefined;

  /** Built, and so far not part of another expression or of the result. */
  readonly unused = new Set<ExprNode>();
  /** Those of `lit`, `when` and `count` that were called. */
  readonly builders = new Set<string>();
  /** Whether a plain boolean stood as a condition, as the result of `r.a === 1` would. */
  hasPlainBoolean = false;

  noteConditions(conditions: unknown[]): void {
    this.hasPlainBoolean ||= conditions.some((condition) => typeof condition === 'boolean');
  }

  record<T>(work: () => T): T {
    const outer = Trace.current;
    Trace.current = this;
    try {
      return work();
    } finally {
      Trace.current = outer;
    }
  }
}
