// Expressions over values that have been checked, and stand as they would in a frame.

import { toLiteral } from '../expression/literal.js';
import type { FrameValue } from '../native.js';
import type { ExprNode, Field, Operation } from '../plan.js';
import { isComposite } from '../values/wire.js';

function literal({ type }: Field, value: FrameValue | null): ExprNode {
  if (typeof value === 'string' && isComposite(type))
    return { literal: { composite: [value, type] } };
  if (typeof value === 'number') {
    if (type.kind === 'boolean') return { literal: { boolean: value !== 0 } };
    if (type.kind === 'timestamp') return { literal: { time: value } };
  }
  return { literal: toLiteral(value, 'a value') };
}

/** A column of this field's name and type, with the same value in every row. */
export function constantColumn(field: Field, value: FrameValue | null): [string, ExprNode] {
  return [field.name, { cast: [literal(field, value), field.type] }];
}

export function comparison(operation: Operation, field: Field, value: FrameValue): ExprNode {
  return { call: [operation, [{ column: field.name }, literal(field, value)]] };
}

export function allOf(conditions: ExprNode[]): ExprNode {
  return conditions.length === 1 ? conditions[0]! : { call: ['and', conditions] };
}

/**
 * Conditions that hold where a key is at or beyond `prefix`, on the side that `beyond` names. The
 * first bounds the first column alone, which is the form that the planner can seek with.
 */
export function keyBound(beyond: 'gt' | 'lt', key: Field[], prefix: FrameValue[]): ExprNode[] {
  const [value, ...rest] = prefix;
  if (value === undefined) return [];
  const reached = comparison(`${beyond}e`, key[0]!, value);
  if (rest.length === 0) return [reached];
  const passed = comparison(beyond, key[0]!, value);
  return [reached, { call: ['or', [passed, allOf(keyBound(beyond, key.slice(1), rest))]] }];
}
