import { checkLimit } from '../errors.js';
import { addon, toError, type Description } from '../native.js';
import type { Field, Plan } from '../plan.js';
import { checkColumnCount } from '../schema.js';
import { isPlain } from './plain-steps.js';

const MAX_STEPS = 1000;
const MAX_JOIN_DEPTH = 64;

/**
 * The columns of a plan, or null if they have to be inferred. It throws what the engine can tell
 * is wrong without reading, so that the stack points to the step at fault.
 */
export function describe(plan: Plan): Field[] | null {
  checkSize(plan);
  const description = JSON.parse(addon().describe(JSON.stringify(plan))) as Description;
  if ('error' in description) throw toError(description.error);
  checkColumnCount(description.columns?.length ?? 0);
  return description.columns;
}

/** The same, given the columns before the last step. */
export function describeNext(plan: Plan, before: Field[] | null): Field[] | null {
  if (!isPlain(plan.steps.at(-1)!, before)) return describe(plan);
  checkSize(plan);
  return before;
}

function checkSize(plan: Plan): void {
  checkLimit('steps in a query', countSteps(plan, 0), MAX_STEPS);
}

function countSteps({ steps }: Plan, depth: number): number {
  checkLimit('joins nested in one another', depth, MAX_JOIN_DEPTH);
  const joined = steps.map((step) => ('join' in step ? countSteps(step.join.right, depth + 1) : 0));
  return joined.reduce((total, count) => total + count, steps.length);
}
