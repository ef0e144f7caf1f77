// The conditions of `--where`, such as `amount>=100`.

import { InvalidArgumentError } from 'commander';
import type { ColumnType, Columns, Condition, Schema, UnknownSchema } from '../index.js';

const COMPARISONS = {
  '=': 'eq',
  '==': 'eq',
  '!=': 'ne',
  '<': 'lt',
  '<=': 'lte',
  '>': 'gt',
  '>=': 'gte',
} as const;

export interface Filter {
  column: string;
  comparison: (typeof COMPARISONS)[keyof typeof COMPARISONS];
  text: string;
}

export function parseFilter(filter: string): Filter {
  const [, column, operator, text] = /^(.+?)\s*([=!<>]=|[=<>])\s*(.*)$/s.exec(filter) ?? [];
  if (column === undefined) {
    throw new InvalidArgumentError('Expected a column, one of = != < <= > >=, and a value.');
  }
  return { column, comparison: COMPARISONS[operator as keyof typeof COMPARISONS], text: text! };
}

/** As in a CSV cell, nothing is null in a column that can be, and `""` is the empty string. */
export function toCondition(
  { column, comparison, text }: Filter,
  schema: Schema,
): (row: Columns<UnknownSchema>) => Condition {
  const type = Object.hasOwn(schema, column) ? schema[column] : undefined;
  if (!type) {
    throw new TypeError(
      `there is no column "${column}"; the columns are ${Object.keys(schema).join(', ')}`,
    );
  }
  if (text === '' && type.isNullable) {
    if (comparison === 'eq') return (row) => row[column]!.isNull();
    if (comparison === 'ne') return (row) => row[column]!.isNotNull();
  }
  const value = parseValue(text, type);
  if (value === undefined)
    throw new TypeError(`"${text}" is not a value of column "${column}", a ${type}`);
  return (row) => row[column]![comparison](value);
}

/** Decimals and times stay text, which the engine reads. */
function parseValue(
  text: string,
  { kind }: ColumnType,
): string | number | bigint | boolean | undefined {
  const number = text === '' || Number.isNaN(Number(text)) ? undefined : Number(text);
  switch (kind) {
    case 'boolean':
      return /^(?:true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
    case 'bigint':
      return /^-?\d+$/.test(text) ? BigInt(text) : number;
    case 'float32':
      return number && Math.fround(number);
    case 'int32':
    case 'int':
    case 'float':
      return number;
    default:
      return text === '""' ? '' : text;
  }
}
