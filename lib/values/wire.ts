// Nested values cross to and from the engine as JSON text, which V8 reads and writes faster than
// JavaScript can handle bytes. A value's *wire form* is what `JSON.parse` gives for that text:
//
//   list, tuple, struct   an array; a struct's fields are in their order, without names
//   map                   an array of pairs
//   bigint                its digits, as a string
//   float                 a number, or a string where JSON would lose it
//   timestamp in ms       a number
//   bytes                 a string of hexadecimal digits
//   json                  its text, as a string
//
// Other values are themselves. A column of JSON crosses as just its text.

import { propertyKey } from '../frames/layout.js';
import { ruleFor } from '../frames/rules.js';
import type { CompositeSpec, Field, NestedSpec, ScalarSpec, TypeSpec } from '../plan.js';
import { isAnyMap, isRecord } from './brands.js';
import { jsonText } from './json.js';
import { Misfit } from './misfit.js';

/** Checks a value and gives its wire form, or throws a {@link Misfit}. */
type ToWire = (value: unknown) => unknown;

export function isComposite(type: TypeSpec): type is CompositeSpec {
  return type.kind === 'json' || 'parts' in type;
}

/** Gives the text that a frame has for a value that is not null, or throws a {@link Misfit}. */
export function textWriter(type: CompositeSpec): (value: unknown) => string {
  if (type.kind === 'json') return presentJson;
  const toWire = nestedToWire(type);
  return (value) => JSON.stringify(toWire(value));
}

export function partToWire({ type, nullable }: Field): ToWire {
  const toWire =
    type.kind === 'json' ? presentJson : 'parts' in type ? nestedToWire(type) : scalarToWire(type);
  return nullable ? (value) => (value == null ? null : toWire(value)) : toWire;
}

/** JSON has no null of its own but inside an array or an object. */
function presentJson(value: unknown): string {
  if (value === null) throw Misfit.of('a JSON value other than null', value);
  return jsonText(value);
}

const floatToWire = (value: number) =>
  Object.is(value, -0) ? '-0' : Number.isFinite(value) ? value : String(value);

function conversionOf(type: ScalarSpec): ((value: never) => unknown) | undefined {
  switch (type.kind) {
    case 'bigint':
      return String;
    case 'float':
      return floatToWire;
    case 'float32':
      return (value: number) => floatToWire(Math.fround(value));
    case 'bytes':
      return (value: Uint8Array) => Buffer.from(value).toString('hex');
    case 'timestamp':
      return ruleFor(type).convert;
    default:
      return undefined;
  }
}

function scalarToWire(type: ScalarSpec): ToWire {
  const { fits, expected } = ruleFor(type);
  const convert = conversionOf(type);
  return (value) => {
    if (!fits(value)) throw Misfit.of(expected, value);
    return convert ? convert(value as never) : value;
  };
}

function nestedToWire({ kind, parts }: NestedSpec): ToWire {
  const toWires = parts.map(partToWire);
  switch (kind) {
    case 'list':
      return listToWire(toWires[0]!);
    case 'tuple':
      return tupleToWire(toWires);
    case 'struct':
      return structToWire(parts, toWires);
    case 'map': {
      const entriesToWire = listToWire(tupleToWire(toWires));
      return (value) => {
        if (!isAnyMap(value)) throw Misfit.of('a Map', value);
        return entriesToWire([...value]);
      };
    }
  }
}

/** The wire forms of `count` elements. `stepTo` names one of them in a path. */
function elementsToWire<T>(
  whole: T,
  count: number,
  elementToWire: (whole: T, index: number) => unknown,
  stepTo: (index: number) => number | string = Number,
): unknown[] {
  const wire = [];
  try {
    while (wire.length < count) wire.push(elementToWire(whole, wire.length));
  } catch (thrown) {
    throw Misfit.inside(thrown, stepTo(wire.length));
  }
  return wire;
}

function listToWire(toWire: ToWire): ToWire {
  const element = (list: unknown[], index: number) => toWire(list[index]);
  return (value) => {
    if (!Array.isArray(value)) throw Misfit.of('an array', value);
    return elementsToWire(value, value.length, element);
  };
}

function tupleToWire(toWires: ToWire[]): ToWire {
  const { length } = toWires;
  const element = (tuple: unknown[], index: number) => toWires[index]!(tuple[index]);
  return (value) => {
    if (!Array.isArray(value)) throw Misfit.of(`an array of ${length} elements`, value);
    if (value.length === length) return elementsToWire(value, length, element);
    throw new Misfit(`expected ${length} elements, found ${value.length}`);
  };
}

function structToWire(parts: Field[], toWires: ToWire[]): ToWire {
  const names = parts.map(({ name }) => name);
  const known = new Set(names);
  // A class's getters are values, but what every object inherits is not.
  const mustBeOwn = names.map((name) => name in Object.prototype);
  const field = (struct: Record<string, unknown>, index: number) => {
    const name = names[index]!;
    return toWires[index]!(
      mustBeOwn[index] && !Object.hasOwn(struct, name) ? undefined : struct[name],
    );
  };
  const nameOf = (index: number) => names[index]!;
  return (value) => {
    if (!isRecord(value)) throw Misfit.of('an object', value);
    let next = 0;
    for (const name of Object.keys(value)) {
      if (name === names[next++] || known.has(name) || value[name] === undefined) continue;
      throw Misfit.inside(new Misfit('there is no such field'), name);
    }
    return elementsToWire(value, names.length, field, nameOf);
  };
}

/** Code for the value that a frame's text spells. It needs a variable `wire`, which it sets. */
export function fromTextCode(type: CompositeSpec, text: string): string {
  if (type.kind === 'json') return `JSON.parse(${text})`;
  return `(wire = JSON.parse(${text}), ${fromWireCode(type, 'wire')})`;
}

/** Code for a value. `wire` is a variable or a path from one, and is what comes back if it will do. */
export function partFromWireCode({ type, nullable }: Field, wire: string): string {
  const code = fromWireCode(type, wire);
  return nullable && code !== wire ? `(${wire} === null ? null : ${code})` : code;
}

function fromWireCode(type: TypeSpec, wire: string): string {
  switch (type.kind) {
    case 'bigint':
      return `BigInt(${wire})`;
    case 'float':
    case 'float32':
      return `+${wire}`;
    case 'bytes':
      return `new Uint8Array(Buffer.from(${wire}, 'hex'))`;
    case 'timestamp':
      return type.unit === 'ms' ? `new Date(${wire})` : wire;
    case 'json':
      return `JSON.parse(${wire})`;
    case 'list':
      return eachCode(wire, partFromWireCode(type.parts[0]!, 'item'));
    case 'map':
      return `new Map(${eachCode(wire, fromWireCode({ ...type, kind: 'tuple' }, 'item'))})`;
    case 'tuple': {
      const elements = elementCodes(type, wire);
      const isSame = elements.every((code, index) => code === `${wire}[${index}]`);
      return isSame ? wire : `[${elements.join()}]`;
    }
    case 'struct': {
      const property = (code: string, index: number) =>
        `${propertyKey(type.parts[index]!.name)}: ${code}`;
      return `({ ${elementCodes(type, wire).map(property).join()} })`;
    }
    default:
      return wire;
  }
}

function elementCodes({ parts }: NestedSpec, wire: string): string[] {
  return parts.map((part, index) => partFromWireCode(part, `${wire}[${index}]`));
}

function eachCode(wire: string, item: string): string {
  return item === 'item' ? wire : `${wire}.map((item) => ${item})`;
}
