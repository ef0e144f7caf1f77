// Asking the engine to check a step takes a fifth of the time of a small query on a table. So the
// commonest steps, which cannot be wrong, are recognised here. The engine checks all the others.

import type { ExprNode, Field, Literal, Operation, Step, TypeSpec } from '../plan.js';

const LOGIC = new Set<Operation>(['and', 'or', 'not']);
const COMPARISONS = new Set<Operation>(['eq', 'ne', 'lt', 'lte', 'gt', 'gte']);

/** For each kind of column, a kind of literal whose every value can be compared with it. */
const LITERALS: Partial<Record<TypeSpec['kind'], string>> = {
  boolean: 'boolean',
  int32: 'number',
  int: 'number',
  float32: 'number',
  float: 'number',
  string: 'string',
  timestamp: 'time',
};

/** Whether a step is certainly valid on rows with these columns, and keeps the columns. */
export function isPlain(step: Step, fields: Field[] | null): boolean {
  if ('limit' in step || 'offset' in step) return true;
  if (!fields) return false;
  if ('orderBy' in step) return step.orderBy.every(({ column }) => typeOf(column, fields));
  return 'where' in step && isPlainCondition(step.where, fields);
}

function isPlainCondition(node: ExprNode, fields: Field[]): boolean {
  if (!('call' in node)) return false;
  const [operation, operands] = node.call;
  if (LOGIC.has(operation)) return operands.every((operand) => isPlainCondition(operand, fields));
  if (!COMPARISONS.has(operation)) return false;
  const [left, right] = operands as [ExprNode, ExprNode];
  return (
    'column' in left && 'literal' in right && suits(right.literal, typeOf(left.column, fields))
  );
}

function suits(literal: Literal, type: TypeSpec | undefined): boolean {
  const kind = type && LITERALS[type.kind];
  return kind !== undefined && literal !== 'null' && kind in literal;
}

function typeOf(column: string, fields: Field[]): TypeSpec | undefined {
  return fields.find(({ name }) => name === column)?.type;
}
