// Random nested types and their values, with the one order written in the plainest JavaScript.
// A *shape* is `{ kind, nullable, type, arbitrary, parts?, names? }`; a scalar's kind is its name in
// SCALARS.

import fc from 'fast-check';
import { types } from 'spillway';
import { compare } from './oracle.js';
import { SCALARS } from './scalars.js';

const AWKWARD_NAMES = ['a', 'b', 'c', '', 'two words', '"', 'é', 'constructor', '__proto__'];

/** Mostly a few awkward values, so that equal values and shared prefixes are common. */
export function scalarShape(kind, withNegativeZero = true) {
  const { type, ascending, arbitrary } = SCALARS[kind];
  const few = kind.startsWith('float') ? [0, -0, ...ascending] : ascending;
  const values = fc.oneof({ arbitrary: fc.constantFrom(...few), weight: 3 }, arbitrary);
  const unsigned = (value) => (value === 0 ? 0 : value);
  return { kind, type, arbitrary: withNegativeZero ? values : values.map(unsigned) };
}

const { value: anyJson } = fc.letrec((tie) => {
  const text = scalarShape('string').arbitrary;
  const inner = fc.option(tie('value'));
  return {
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.boolean(), text, scalarShape('float').arbitrary.filter(Number.isFinite)),
      fc.array(inner, { maxLength: 3 }),
      fc
        .array(fc.tuple(fc.constantFrom(...AWKWARD_NAMES), inner), { maxLength: 3 })
        .map(Object.fromEntries),
    ),
  };
});

export const jsonShape = { kind: 'json', type: types.json(), arbitrary: anyJson };

export const nullableShape = (shape) => ({
  ...shape,
  nullable: true,
  type: shape.type.nullable(),
  arbitrary: fc.option(shape.arbitrary),
});

export const listShape = (element) => ({
  kind: 'list',
  parts: [element],
  type: types.list(element.type),
  arbitrary: fc.array(element.arbitrary, { maxLength: 3 }),
});

export const tupleShape = (...parts) => ({
  kind: 'tuple',
  parts,
  type: types.tuple(...parts.map(({ type }) => type)),
  arbitrary: fc.tuple(...parts.map(({ arbitrary }) => arbitrary)),
});

export function structShape(fields) {
  const [names, parts] = [Object.keys(fields), Object.values(fields)];
  const named = (values) => Object.fromEntries(names.map((name, at) => [name, values[at]]));
  return {
    kind: 'struct',
    names,
    parts,
    type: types.struct(named(parts.map(({ type }) => type))),
    arbitrary: tupleShape(...parts).arbitrary.map(named),
  };
}

export function mapShape(key, value) {
  const comparator = ([a], [b]) => compareAs(key, a, b) === 0;
  const entry = fc.tuple(key.arbitrary, value.arbitrary);
  return {
    kind: 'map',
    parts: [key, value],
    type: types.map(key.type, value.type),
    arbitrary: fc.uniqueArray(entry, { maxLength: 3, comparator }).map((all) => new Map(all)),
  };
}

/** Shapes of nested types. Those that are `keyable` can be in a table's key or index. */
export function arbitraryShape({ keyable = false, depth = 3 } = {}) {
  const scalars = Object.keys(SCALARS).map((kind) => scalarShape(kind, !keyable));
  const leaf = fc.constantFrom(...scalars, ...(keyable ? [] : [jsonShape]));
  const inner = depth > 1 ? fc.oneof(leaf, arbitraryShape({ keyable, depth: depth - 1 })) : leaf;
  const part = fc
    .tuple(inner, fc.boolean())
    .map(([shape, nullable]) => (nullable ? nullableShape(shape) : shape));
  const few = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const field = fc.tuple(fc.constantFrom(...AWKWARD_NAMES), part);
  const map = fc.tuple(part, part).map(([key, value]) => mapShape(key, value));
  return fc.oneof(
    part.map(listShape),
    few(part).map((parts) => tupleShape(...parts)),
    few(field).map((fields) => structShape(Object.fromEntries(fields))),
    ...(keyable ? [] : [map, fc.constant(jsonShape)]),
  );
}

/** `{ shape, values }`, for any of `shapes`. */
export const withValues = (shapes, maxLength = 30) =>
  shapes.chain((shape) =>
    fc.array(shape.arbitrary, { maxLength, size: 'max' }).map((values) => ({ shape, values })),
  );

function compareInTurn(a, b, compareAt) {
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    const order = compareAt(a[at], b[at], at);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

function compareEntries(a, b, compareKeys, compareValues) {
  const sorted = (entries) => [...entries].toSorted(([x], [y]) => compareKeys(x, y));
  return compareInTurn(
    sorted(a),
    sorted(b),
    (x, y) => compareKeys(x[0], y[0]) || compareValues(x[1], y[1]),
  );
}

const JSON_ORDER = ['boolean', 'number', 'string', 'array', 'object', 'null'];

function compareJson(a, b) {
  const sortOf = (json) => (json === null ? 'null' : Array.isArray(json) ? 'array' : typeof json);
  const sort = sortOf(a);
  if (sort !== sortOf(b)) return JSON_ORDER.indexOf(sort) - JSON_ORDER.indexOf(sortOf(b));
  if (sort === 'array') return compareInTurn(a, b, compareJson);
  if (sort !== 'object') return compare(a, b);
  return compareEntries(Object.entries(a), Object.entries(b), compare, compareJson);
}

/** The one order, for values of a shape. */
export function compareAs({ kind, parts, names }, a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  const by = (at) => (x, y) => compareAs(parts[at], x, y);
  const byPlace = (x, y, at) => by(at)(x, y);
  const fields = (struct) => names.map((name) => struct[name]);
  if (kind === 'list') return compareInTurn(a, b, by(0));
  if (kind === 'tuple') return compareInTurn(a, b, byPlace);
  if (kind === 'struct') return compareInTurn(fields(a), fields(b), byPlace);
  if (kind === 'map') return compareEntries(a, b, by(0), by(1));
  return kind === 'json' ? compareJson(a, b) : compare(a, b, kind);
}

/** Text that two values share only if they are the same in every way: zeros, order of entries. */
export function exactText(value) {
  if (Object.is(value, -0)) return '-0';
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return `${typeof value} ${value}`;
  if (value instanceof Date) return `Date(${value.getTime()})`;
  const items = Symbol.iterator in value ? [...value] : Object.entries(value);
  return `${Object.getPrototypeOf(value).constructor.name}(${items.map(exactText).join()})`;
}
