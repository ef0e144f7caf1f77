// Values of every scalar type from a domain of any size, and conditions that a planner can use.

import { inspect } from 'node:util';
import { types } from 'spillway';
import { compare, decimalText } from './oracle.js';
import { SCALARS } from './scalars.js';

export const KINDS = Object.keys(SCALARS);

const instant = (ms) => new Date(ms).toISOString();

// Each grows with `n`, from either side of zero. Long shared prefixes defeat shortened bounds.
const NTH = {
  boolean: (n) => n % 2 === 0,
  int32: (n) => n,
  int: (n) => n * 2 ** 22,
  bigint: (n) => BigInt(n) * 2n ** 36n + 1n,
  float32: (n) => n / 4,
  float: (n) => n / 10,
  decimal: (n) => decimalText(BigInt(n) * 5n, 2),
  wideDecimal: (n) => decimalText(BigInt(n) * 10n ** 19n, 10),
  string: (n) => `${'aé'.repeat(n < 0 ? 1 : 25)}${n + 1e7}${'\0z'.slice(0, Math.abs(n) % 3)}`,
  longString: (n) => `${'p'.repeat(700)}${n + 1e7}${'q'.repeat(700)}`,
  bytes: (n) => Uint8Array.from([...Array(n < 0 ? 0 : 70).fill(255), 1 + (n >> 16), n >> 8, n]),
  date: (n) => instant(n * 864e5).slice(0, 10),
  timestamp: (n) => new Date(n * 1001),
  microseconds: (n) => instant(n).replace('Z', '001Z'),
  nanoseconds: (n) => instant(n).replace('Z', '000001Z'),
};

export const nthValue = (kind, n) => NTH[kind](n - 50);

const scalarOf = (kind) => SCALARS[kind] ?? SCALARS.string;

export function typeOf({ kind, nullable, serial }) {
  if (serial) return types.serial();
  return nullable ? scalarOf(kind).type.nullable() : scalarOf(kind).type;
}

export const schemaOf = (columns) =>
  Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, typeOf(column)]));

/** One of `spread` values, or now and then an awkward one, unless the column is `plain`. */
export function randomValue(random, { kind, nullable, serial, spread, plain, padding }) {
  if (serial) return random.between(1, spread);
  if (nullable && random.oneIn(5)) return null;
  if (padding) return String(random.below(1e9)).padEnd(random.between(...padding), '.');
  if (plain || !random.oneIn(20)) return nthValue(kind, random.below(spread));
  return kind.startsWith('float') && random.oneIn(8) ? -0 : random.pick(scalarOf(kind).ascending);
}

export const pickColumns = (row, names) => Object.fromEntries(names.map((n) => [n, row[n]]));

export const show = (value) =>
  inspect(value, { breakLength: Infinity, compact: true, maxStringLength: 70, maxArrayLength: 5 });

const COMPARISONS = {
  eq: (order) => order === 0,
  ne: (order) => order !== 0,
  lt: (order) => order < 0,
  lte: (order) => order <= 0,
  gt: (order) => order > 0,
  gte: (order) => order >= 0,
};

const METHODS = [...Object.keys(COMPARISONS), 'between', 'between', 'in', 'isNull', 'isNotNull'];

/** A condition has the `text` that reproduces it, a `build` for the engine and a `holds`. */
export function comparison(name, kind, method, operands) {
  const order = (value, operand) => compare(value, operand, kind);
  const [first, second] = operands;
  const test = {
    between: (value) => order(value, first) >= 0 && order(value, second) <= 0,
    in: (value) => first.some((operand) => order(value, operand) === 0),
    isNull: () => false,
    isNotNull: () => true,
  }[method];
  const holds = test ?? ((value) => COMPARISONS[method](order(value, first)));
  return {
    text: `r.${name}.${method}(${operands.map(show).join(', ')})`,
    build: (r) => r[name][method](...operands),
    holds: (row) => (row[name] === null ? method === 'isNull' : holds(row[name])),
  };
}

const combine = (method, a, b) => ({
  text: `${a.text}.${method}(${b.text})`,
  build: (r) => a.build(r)[method](b.build(r)),
  holds: (row) => (method === 'and' ? a.holds(row) && b.holds(row) : a.holds(row) || b.holds(row)),
});

/**
 * A condition of the shape that a key or an index on `names` serves: equal on some of its columns,
 * then any comparison of the next. Its operands are mostly values that `rows` hold.
 */
export function randomCondition(random, columns, rows, names) {
  const anchor = rows.length > 0 ? random.pick(rows) : {};
  function operand(name) {
    const near = rows.length > 0 && !random.oneIn(4) ? random.pick(rows)[name] : null;
    return near ?? randomValue(random, { ...columns[name], nullable: false, plain: false });
  }
  function anyComparison(name) {
    const [{ kind }, method] = [columns[name], random.pick(METHODS)];
    const operands = [anchor[name] ?? operand(name), operand(name), operand(name)];
    if (method === 'in') return comparison(name, kind, method, [operands]);
    if (method.startsWith('is')) return comparison(name, kind, method, []);
    if (method !== 'between') return comparison(name, kind, method, operands.slice(0, 1));
    const ends = operands.slice(0, 2);
    if (!random.oneIn(8)) ends.sort((a, b) => compare(a, b, kind));
    return comparison(name, kind, method, ends);
  }
  function equality(name) {
    if (anchor[name] === null) return comparison(name, columns[name].kind, 'isNull', []);
    return comparison(name, columns[name].kind, 'eq', [anchor[name] ?? operand(name)]);
  }

  const depth = random.below(names.length);
  const parts = [...names.slice(0, depth).map(equality), anyComparison(names[depth])];
  const others = Object.keys(columns).filter((name) => !columns[name].padding);
  if (random.oneIn(3)) parts.push(anyComparison(random.pick([names[depth], random.pick(others)])));
  const all = (random.oneIn(2) ? parts : parts.toReversed()).reduce((a, b) => combine('and', a, b));
  return random.oneIn(8) ? combine('or', all, anyComparison(random.pick(names))) : all;
}
