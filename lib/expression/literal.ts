import * as check from '../options.js';
import type { Literal } from '../plan.js';

/** A JavaScript value in the form that survives JSON. */
export function toLiteral(value: unknown, name: string): Literal {
  if (value === null) return 'null';
  if (typeof value === 'boolean') return { boolean: value };
  if (typeof value === 'number') return { number: Object.is(value, -0) ? '-0' : String(value) };
  if (typeof value === 'bigint') return { bigint: String(value) };
  if (typeof value === 'string') return { string: check.string(value, name) };
  if (isBytes(value)) return { bytes: Array.from(value) };
  if (isValidDate(value)) return { time: value.getTime() };
  throw check.wrongType(name, 'a value that a column can hold', value);
}

// `instanceof` would refuse values from another realm, such as a test runner's sandbox.
const { isDate, isUint8Array } = process.getBuiltinModule('node:util').types;

export const isBytes = isUint8Array;

export function isValidDate(value: unknown): value is Date {
  return (value instanceof Date || isDate(value)) && !Number.isNaN(value.getTime());
}
