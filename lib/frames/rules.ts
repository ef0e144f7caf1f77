// Which JavaScript values fit each scalar type. The engine checks the text of decimals and times.

import type { FrameValue } from '../native.js';
import type { ScalarSpec } from '../plan.js';
import { isBytes, isValidDate } from '../values/brands.js';

export interface Rule {
  /** Completes "expected …". */
  expected: string;
  fits(value: unknown): boolean;
  /** What a frame holds for a value that fits, if not the value itself. It is always a copy. */
  convert?(value: never): FrameValue;
}

const isText = (value: unknown) => typeof value === 'string' && value.isWellFormed();

const RULES: Record<ScalarSpec['kind'], Rule> = {
  null: { expected: 'null', fits: () => false },
  boolean: {
    expected: 'a boolean',
    fits: (value) => typeof value === 'boolean',
    convert: (value: boolean) => (value ? 1 : 0),
  },
  int32: {
    expected: 'a 32-bit integer (int32)',
    fits: (value) => typeof value === 'number' && (value | 0) === value,
  },
  int: { expected: 'a safe integer (int)', fits: (value) => Number.isSafeInteger(value) },
  bigint: {
    expected: 'a bigint of 64 bits',
    fits: (value) => typeof value === 'bigint' && BigInt.asIntN(64, value) === value,
  },
  float32: {
    expected: 'a number in the range of float32',
    fits: (value) =>
      typeof value === 'number' && Number.isFinite(Math.fround(value)) === Number.isFinite(value),
    convert: Math.fround,
  },
  float: { expected: 'a number', fits: (value) => typeof value === 'number' },
  decimal: { expected: "a decimal as a string, such as '1.50'", fits: isText },
  string: { expected: 'a well-formed string', fits: isText },
  bytes: {
    expected: 'a Uint8Array',
    fits: isBytes,
    convert: (value: Uint8Array) => new Uint8Array(value),
  },
  date: { expected: "a date as a string, such as '2031-03-30'", fits: isText },
  timestamp: {
    expected: 'a valid Date',
    fits: isValidDate,
    convert: (value: Date) => value.getTime(),
  },
};

const EXACT_TIMESTAMP: Rule = { expected: 'a time as an ISO string', fits: isText };

export function ruleFor(type: ScalarSpec): Rule {
  return type.kind === 'timestamp' && type.unit !== 'ms' ? EXACT_TIMESTAMP : RULES[type.kind];
}
