// Every scalar type, with its awkward values in ascending order and a generator of all the rest.

import fc from 'fast-check';
import { types } from 'spillway';
import { decimalText } from './oracle.js';

const bytes = (...values) => Uint8Array.from(values);

const dateBetween = (min, max) =>
  fc.date({ min: new Date(min), max: new Date(max), noInvalidDate: true });

function decimal(precision, scale, ascending) {
  const most = 10n ** BigInt(precision) - 1n;
  return {
    type: types.decimal(precision, scale),
    ascending,
    arbitrary: fc.bigInt(-most, most).map((units) => decimalText(units, scale)),
  };
}

function exactTimestamp(unit, extraDigits, ascending) {
  const fraction = fc.nat(10 ** extraDigits - 1).map((n) => String(n).padStart(extraDigits, '0'));
  return {
    type: types.timestamp(unit),
    ascending,
    arbitrary: fc
      .tuple(dateBetween('1678-01-01', '2262-01-01'), fraction)
      .map(([date, digits]) => date.toISOString().replace('Z', `${digits}Z`)),
  };
}

const csvSyntax = fc.constantFrom(',', ';', '\t', '|', '"', '\n', '\r', ' ', '\0', '\uFEFF', 'a');

export const SCALARS = {
  boolean: { type: types.boolean(), ascending: [false, true], arbitrary: fc.boolean() },
  int32: {
    type: types.int32(),
    ascending: [-(2 ** 31), -256, -1, 0, 1, 255, 256, 2 ** 31 - 1],
    arbitrary: fc.integer(),
  },
  int: {
    type: types.int(),
    ascending: [Number.MIN_SAFE_INTEGER, -(2 ** 32), -1, 0, 1, 2 ** 32, Number.MAX_SAFE_INTEGER],
    arbitrary: fc.maxSafeInteger(),
  },
  bigint: {
    type: types.bigint(),
    ascending: [-(2n ** 63n), -1n, 0n, 1n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 1n],
    arbitrary: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  },
  float32: {
    type: types.float32(),
    ascending: [-Infinity, -1.5, 0, 2 ** -149, Math.fround(0.1), 2 ** 127, Infinity, NaN],
    arbitrary: fc.float(),
  },
  float: {
    type: types.float(),
    ascending: [-Infinity, -1e308, -5e-324, 0, 5e-324, 0.1, 1e21, Number.MAX_VALUE, Infinity, NaN],
    arbitrary: fc.double(),
  },
  decimal: decimal(9, 2, ['-9999999.99', '-10.00', '-0.01', '0.00', '9.50', '10.00', '9999999.99']),
  wideDecimal: decimal(38, 10, [
    `-${'9'.repeat(28)}.9999999999`,
    '-0.0000000001',
    '0.0000000000',
    '1844674407.3709551616',
    '1844674407.3709551617',
    `${'9'.repeat(28)}.9999999999`,
  ]),
  string: {
    type: types.string(),
    // U+FFFD is below the emoji by code point, and above it by UTF-16 code unit.
    ascending: ['', '\0', '\n', ' a ', '"', ',', 'Z', 'a', 'a\0', 'ab', 'é', '\uFFFD', '😀'],
    arbitrary: fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ unit: csvSyntax })),
  },
  bytes: {
    type: types.bytes(),
    ascending: [bytes(), bytes(0), bytes(0, 0), bytes(0, 255), bytes(1), bytes(255), bytes(255, 0)],
    arbitrary: fc.uint8Array(),
  },
  date: {
    type: types.date(),
    ascending: ['0001-01-01', '1969-12-31', '1970-01-01', '2000-02-29', '9999-12-31'],
    arbitrary: dateBetween('0001-01-01', '9999-12-31').map((d) => d.toISOString().slice(0, 10)),
  },
  timestamp: {
    type: types.timestamp(),
    ascending: [-8.64e15, -1001, -1, 0, 1, 1935820800123, 8.64e15].map((ms) => new Date(ms)),
    arbitrary: fc.oneof(dateBetween('1900-01-01', '2100-01-01'), fc.date({ noInvalidDate: true })),
  },
  microseconds: exactTimestamp('us', 3, [
    '1969-12-31T23:59:59.999999Z',
    '1970-01-01T00:00:00.000000Z',
    '1970-01-01T00:00:00.000001Z',
    '2031-05-06T08:00:00.120000Z',
  ]),
  nanoseconds: exactTimestamp('ns', 6, [
    '1969-12-31T23:59:59.999999999Z',
    '1970-01-01T00:00:00.000000000Z',
    '2031-05-06T08:00:00.123456788Z',
    '2031-05-06T08:00:00.123456789Z',
  ]),
};

const arbitraryColumn = fc
  .tuple(fc.constantFrom(...Object.values(SCALARS)), fc.boolean())
  .map(([{ type, arbitrary }, nullable]) =>
    nullable ? { type: type.nullable(), arbitrary: fc.option(arbitrary) } : { type, arbitrary },
  );

/** `{ schema, rows }` with any mix of types. */
export const arbitraryTable = fc
  .array(arbitraryColumn, { minLength: 1, maxLength: 6 })
  .chain((columns) => {
    const byName = (part) => Object.fromEntries(columns.map((c, i) => [`c${i}`, c[part]]));
    const row = fc.record(byName('arbitrary'), { noNullPrototype: true });
    return fc.array(row, { maxLength: 40 }).map((rows) => ({ schema: byName('type'), rows }));
  });
