// The engine's order, in JavaScript. What takes parsing to compare is left to the engine.

import type { Field, TypeSpec } from '../plan.js';
import { fieldOf, type ColumnType, type Value } from '../schema.js';
import { Codec } from './codec.js';

type Compare<T = never> = (a: T, b: T) => number;

/** The order of sorts, keys and indexes, as a function for `Array.prototype.sort`. */
export function comparator<T extends ColumnType>(type: T): (a: Value<T>, b: Value<T>) => number {
  return comparatorOf(fieldOf('', type, 'the argument of comparator'));
}

export function comparatorOf({ type, nullable }: Field): Compare<unknown> {
  const compare = comparePresent(type) as Compare<unknown>;
  if (!nullable) return compare;
  return (a, b) => (a == null || b == null ? Number(a == null) - Number(b == null) : compare(a, b));
}

function comparePresent(type: TypeSpec): Compare {
  switch (type.kind) {
    case 'float':
      return compareFloats;
    case 'float32':
      return (a: number, b: number) => compareFloats(Math.fround(a), Math.fround(b));
    case 'string':
      return compareStrings;
    case 'bytes':
      return Buffer.compare;
    case 'decimal': {
      // Rounding to floats can make two decimals equal, but cannot swap them.
      const exactly = byEngine(type);
      return (a: string, b: string) => Math.sign(Number(a) - Number(b)) || exactly(a, b);
    }
    case 'date':
      return compareTimes(type, /^\d{4}-\d\d-\d\d$/);
    case 'timestamp':
      if (type.unit === 'ms') return (a: Date, b: Date) => comparePlainly(a.getTime(), b.getTime());
      return compareTimes(type, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$/);
    case 'list':
      return compareLists(comparatorOf(type.parts[0]!));
    case 'tuple':
    case 'struct':
      return compareParts(type.parts, type.kind === 'struct');
    case 'map':
    case 'json':
      return byEngine(type);
    default:
      return comparePlainly;
  }
}

function byEngine(type: TypeSpec): Compare<unknown> {
  let codec: Codec | undefined;
  return (a, b) => {
    if (a === b) return 0;
    codec ??= new Codec({ name: '', type, nullable: false });
    return codec.compare(a, b);
  };
}

function comparePlainly<T>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function compareFloats(a: number, b: number): number {
  return comparePlainly(a, b) || Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** By code point. `<` goes by code unit, and so puts U+10000 and up before U+E000. */
function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    if (a.charCodeAt(at) !== b.charCodeAt(at))
      return comparePlainly(a.codePointAt(at), b.codePointAt(at));
  }
  return comparePlainly(a.length, b.length);
}

/** Times that are spelled as queries give them are in the order of their text. */
function compareTimes(type: TypeSpec, usual: RegExp): Compare<string> {
  const exactly = byEngine(type);
  return (a, b) =>
    a.length === b.length && usual.test(a) && usual.test(b) ? comparePlainly(a, b) : exactly(a, b);
}

function compareLists(compare: Compare<unknown>): Compare<unknown[]> {
  return (a, b) => {
    const shared = Math.min(a.length, b.length);
    for (let at = 0; at < shared; at++) {
      const order = compare(a[at], b[at]);
      if (order !== 0) return order;
    }
    return comparePlainly(a.length, b.length);
  };
}

function compareParts(parts: Field[], byName: boolean): Compare<Record<PropertyKey, unknown>> {
  const steps = parts.map((part, at) => ({ key: byName ? part.name : at, by: comparatorOf(part) }));
  return (a, b) => {
    for (const { key, by } of steps) {
      const order = by(a[key], b[key]);
      if (order !== 0) return order;
    }
    return 0;
  };
}
