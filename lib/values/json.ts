// JSON text of values that it holds exactly. `JSON.stringify` would change the others in silence:
// NaN to null, -0 to 0, a `Date` to a string, a `Map` to nothing.

import { isPlainObject } from './brands.js';
import { Misfit } from './misfit.js';

/** `crates/page/src/json/reader.rs` has its twin. */
const MAX_DEPTH = 1000;

/** Printable ASCII with no quote or backslash, which is quicker to quote than to stringify. */
const PLAIN = /^[ !#-[\]-~]*$/;

/** It throws a {@link Misfit}. */
export function jsonText(value: unknown, depth = 0): string {
  switch (typeof value) {
    case 'string':
      return stringText(value);
    case 'number':
      if (Number.isFinite(value)) return Object.is(value, -0) ? '-0' : String(value);
      break;
    case 'boolean':
      return String(value);
    case 'object':
      if (value === null) return 'null';
      if (depth === MAX_DEPTH) {
        throw new Misfit(`a JSON value has a cycle, or over ${MAX_DEPTH} levels`, 'LIMIT');
      }
      if (Array.isArray(value)) return arrayText(value, depth + 1);
      if (isPlainObject(value)) return objectText(value, depth + 1);
      throw Misfit.of('a JSON value, whose objects are plain', value);
  }
  throw Misfit.of('a JSON value', value);
}

function stringText(text: string): string {
  if (PLAIN.test(text)) return `"${text}"`;
  if (text.isWellFormed()) return JSON.stringify(text);
  throw Misfit.of('a well-formed string', text);
}

function arrayText(items: unknown[], depth: number): string {
  let text = '[';
  let index = 0;
  try {
    for (; index < items.length; index++) {
      text += index === 0 ? jsonText(items[index], depth) : `,${jsonText(items[index], depth)}`;
    }
  } catch (thrown) {
    throw Misfit.inside(thrown, index);
  }
  return `${text}]`;
}

/** As in a row, a property that is `undefined` is not there. */
function objectText(members: Record<string, unknown>, depth: number): string {
  let text = '';
  for (const name of Object.keys(members)) {
    try {
      const value = members[name];
      if (value !== undefined)
        text += `${text && ','}${stringText(name)}:${jsonText(value, depth)}`;
    } catch (thrown) {
      throw Misfit.inside(thrown, name);
    }
  }
  return `{${text}}`;
}
