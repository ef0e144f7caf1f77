// Checks of arguments and options. Each takes the value and the name to blame, and returns the
// value in the form that the engine wants.

import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { show } from './errors.js';
import { isRecord } from './values/brands.js';

export type Check<T> = (value: unknown, name: string) => T;

type Checked<Checks> = { [Name in keyof Checks]?: Checks[Name] extends Check<infer T> ? T : never };

/** Applies a check to each option that is set, and refuses options that have none. */
export function checkOptions<Checks extends Record<string, Check<unknown>>>(
  caller: string,
  options: unknown,
  checks: Checks,
): Checked<Checks> {
  if (options === undefined) return {};
  const checked: Record<string, unknown> = {};
  for (const [name, value] of entries(options, `the options of ${caller}`)) {
    if (!Object.hasOwn(checks, name)) {
      const known = Object.keys(checks).join(', ');
      throw new TypeError(`${caller} has no option ${show(name)}; its options are ${known}`);
    }
    if (value !== undefined) checked[name] = checks[name]!(value, name);
  }
  return checked as Checked<Checks>;
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, not ${show(value)}`);
}

export function outOfRange(name: string, expected: string, value: unknown): RangeError {
  return new RangeError(`${name} must be ${expected}, not ${show(value)}`);
}

export function hasMethod(value: unknown, name: PropertyKey): boolean {
  return (
    typeof value === 'object' && value !== null && typeof Reflect.get(value, name) === 'function'
  );
}

/** The properties of an ordinary object. An array, a `Map` or a promise would pass for an empty one. */
export function entries(value: unknown, name: string): [string, unknown][] {
  if (!isRecord(value)) throw wrongType(name, 'a plain object', value);
  return Object.entries(value);
}

export const boolean: Check<boolean> = (value, name) => {
  if (typeof value !== 'boolean') throw wrongType(name, 'true or false', value);
  return value;
};

export const string: Check<string> = (value, name) => {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value);
  if (!value.isWellFormed()) throw wrongType(name, 'free of lone surrogates', value);
  return value;
};

export const callback: Check<(...args: unknown[]) => unknown> = (value, name) => {
  if (typeof value !== 'function') throw wrongType(name, 'a function', value);
  return value as (...args: unknown[]) => unknown;
};

export function integer(least = 0, most = Number.MAX_SAFE_INTEGER): Check<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `${least} up` : `${least} to ${most}`;
  return (value, name) => {
    if (typeof value !== 'number') throw wrongType(name, 'a number', value);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw outOfRange(name, `a whole number from ${range}`, value);
  };
}

export const fraction: Check<number> = (value, name) => {
  if (typeof value !== 'number') throw wrongType(name, 'a number', value);
  if (value >= 0 && value <= 1) return value;
  throw outOfRange(name, 'from 0 to 1', value);
};

export function oneOf<const T extends string>(...choices: T[]): Check<T> {
  return (value, name) => {
    if (choices.includes(value as T)) return value as T;
    throw wrongType(name, choices.map(show).join(' or '), value);
  };
}

export function listOf<T>(check: Check<T>): Check<T[]> {
  return (value, name) => {
    if (!Array.isArray(value)) throw wrongType(name, 'an array', value);
    return Array.from(value, (item) => check(item, `each of ${name}`));
  };
}

/** An absolute path, so that a later `chdir` cannot change what a query means. */
export const path: Check<string> = (value, name) => {
  if (value instanceof URL) return fileURLToPath(value);
  if (typeof value !== 'string' || value === '' || value.includes('\0')) {
    throw wrongType(name, 'a path or a file URL', value);
  }
  return resolve(string(value, name));
};

export const delimiter: Check<string> = (value, name) => {
  const text = string(value, name);
  if (/^\p{ASCII}$/u.test(text) && !'"\r\n'.includes(text)) return text;
  throw outOfRange(name, 'one ASCII character other than a quote or a line break', value);
};

/** A number of bytes, or text such as `'64MiB'` (powers of 1024) or `'1GB'` (powers of 1000). */
export type Size = number | string;

export const size: Check<number> = (value, name) => {
  if (typeof value === 'number') return integer()(value, name);
  const parts = typeof value === 'string' && /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?)b|b?)$/i.exec(value);
  if (!parts) throw wrongType(name, "a number of bytes or a size such as '64MiB'", value);
  const [, amount, prefix, binary] = parts;
  const power = prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0;
  return integer()(Math.round(Number(amount) * (binary ? 1024 : 1000) ** power), name);
};
