// What kind of object a value is. `instanceof` would refuse values from another realm, such as a
// test runner's sandbox.

const { isDate, isMap, isUint8Array } = process.getBuiltinModule('node:util').types;

export const isBytes = isUint8Array;

export function isValidDate(value: unknown): value is Date {
  return (value instanceof Date || isDate(value)) && !Number.isNaN(value.getTime());
}

export function isAnyMap(value: unknown): value is Map<unknown, unknown> {
  return value instanceof Map || isMap(value);
}

/** An object of no class. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || !prototype || !Object.getPrototypeOf(prototype);
}

/** An object whose properties are all there is to it, unlike an array, a `Map` or a promise. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}
