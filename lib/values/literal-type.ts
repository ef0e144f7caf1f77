// The type of an array, an object or a `Map` that is written in a query. It need only hold the
// value: beside an expression, the engine reads a literal as that expression's type.

import { checkLimit } from '../errors.js';
import type { CompositeSpec, Field, TypeSpec } from '../plan.js';
import { MAX_LEVELS } from '../schema.js';
import { isAnyMap, isBytes, isPlainObject, isValidDate } from './brands.js';
import { jsonText } from './json.js';
import { Misfit } from './misfit.js';

type Sort = keyof typeof SCALARS | 'array' | 'object' | 'map';

const SCALARS = {
  boolean: { kind: 'boolean' },
  int: { kind: 'int' },
  float: { kind: 'float' },
  bigint: { kind: 'bigint' },
  string: { kind: 'string' },
  bytes: { kind: 'bytes' },
  time: { kind: 'timestamp', unit: 'ms' },
  null: { kind: 'null' },
} satisfies Record<string, TypeSpec>;

/** An array of one sort of scalar is a list. Anything else is JSON if it can be. */
export function literalType(value: object): CompositeSpec {
  const type = typeOfAll([value], 0);
  if (type) return type as CompositeSpec;
  throw new Misfit('the keys of a Map must be of one type, and so must its values');
}

/** The type that holds all the values, none of which is null, if there is one. */
function typeOfAll(values: unknown[], depth: number): TypeSpec | undefined {
  const sort = sortOfAll(values);
  if (isScalar(sort)) return SCALARS[sort];
  const holdsScalars = sort === 'array' && isScalar(sortOfAll(present(values.flat())));
  if (!holdsScalars && values.every(isJson)) return { kind: 'json' };
  checkLimit('levels in a type', depth + 1, MAX_LEVELS);

  const nested = (kind: 'list' | 'tuple' | 'struct' | 'map', parts: [string, unknown[]][]) => {
    const fields = parts.map(([name, all]) => partOfAll(name, all, depth + 1));
    return fields.every((field) => field !== undefined) ? { kind, parts: fields } : undefined;
  };
  if (sort === 'array') {
    const arrays = values as unknown[][];
    const places = () => Array.from(arrays[0]!, (_, at) => arrays.map((array) => array[at]));
    return (
      nested('list', [['', arrays.flatMap((array) => [...array])]]) ??
      nested(
        'tuple',
        places().map((all) => ['', all]),
      )
    );
  }
  if (sort === 'object') {
    const objects = (values as object[]).map((object) => new Map(Object.entries(object)));
    const names = [...new Set(objects.flatMap((object) => [...object.keys()]))];
    return nested(
      'struct',
      names.map((name) => [name, objects.map((object) => object.get(name))]),
    );
  }
  if (sort !== 'map') return undefined;
  const maps = values as Map<unknown, unknown>[];
  return nested('map', [
    ['', maps.flatMap((map) => [...map.keys()])],
    ['', maps.flatMap((map) => [...map.values()])],
  ]);
}

function partOfAll(name: string, values: unknown[], depth: number): Field | undefined {
  const others = present(values);
  const type = typeOfAll(others, depth);
  return type && { name, type, nullable: type.kind === 'null' || others.length < values.length };
}

const present = (values: unknown[]) => values.filter((value) => value != null);

const isScalar = (sort: Sort | undefined): sort is keyof typeof SCALARS =>
  sort !== undefined && sort in SCALARS;

function sortOfAll(values: unknown[]): Sort | undefined {
  const sorts = new Set(values.map(sortOf));
  if (sorts.has('float')) sorts.delete('int');
  const [only = 'null', other] = sorts;
  return other ? undefined : only;
}

function sortOf(value: unknown): Sort {
  const primitive = typeof value;
  if (primitive === 'boolean' || primitive === 'bigint' || primitive === 'string') return primitive;
  if (primitive === 'number')
    return Number.isSafeInteger(value) && !Object.is(value, -0) ? 'int' : 'float';
  if (Array.isArray(value)) return 'array';
  if (isPlainObject(value)) return 'object';
  if (isAnyMap(value)) return 'map';
  if (isBytes(value)) return 'bytes';
  if (isValidDate(value)) return 'time';
  throw Misfit.of('only values that a column can hold', value);
}

function isJson(value: unknown): boolean {
  try {
    jsonText(value);
    return true;
  } catch (thrown) {
    if (thrown instanceof Misfit && thrown.code === 'BAD_INPUT') return false;
    throw thrown;
  }
}
