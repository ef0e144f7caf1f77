import * as check from '../options.js';
import type { Literal } from '../plan.js';
import { isAnyMap, isBytes, isPlainObject, isValidDate } from '../values/brands.js';
import { literalType } from '../values/literal-type.js';
import { Misfit } from '../values/misfit.js';
import { textWriter } from '../values/wire.js';

/** A JavaScript value in the form that survives JSON. */
export function toLiteral(value: unknown, name: string): Literal {
  if (value === null) return 'null';
  if (typeof value === 'boolean') return { boolean: value };
  if (typeof value === 'number') return { number: Object.is(value, -0) ? '-0' : String(value) };
  if (typeof value === 'bigint') return { bigint: String(value) };
  if (typeof value === 'string') return { string: check.string(value, name) };
  if (isBytes(value)) return { bytes: Array.from(value) };
  if (isValidDate(value)) return { time: value.getTime() };
  if (Array.isArray(value) || isPlainObject(value) || isAnyMap(value))
    return compositeLiteral(value, name);
  throw check.wrongType(name, 'a value that a column can hold', value);
}

function compositeLiteral(value: object, name: string): Literal {
  try {
    const type = literalType(value);
    return { composite: [textWriter(type)(value), type] };
  } catch (thrown) {
    throw Misfit.inArgument(thrown, name);
  }
}
