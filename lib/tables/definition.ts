// Checks what the caller says a table or a large list should be.

import { show } from '../errors.js';
import type { StoredColumn, TableSpec } from '../native.js';
import * as check from '../options.js';
import type { TypeSpec } from '../plan.js';
import { RUN_OPTIONS, type RunOptions } from '../run/run.js';
import { ColumnType, columnName, SerialType, specOf, toFields } from '../schema.js';
import type { Name, Schema } from '../schema.js';
import type { KeyNames } from './key.js';

/** The key of a table that was given none. */
export const RECORD_ID = '\0id';
/** The first column of a large list. */
export const OWNER = 'owner';
/** The column of a large list whose element is a single type. */
export const VALUE = 'value';

/** A secondary index. */
export interface IndexOptions<S extends Schema = Schema> {
  /** A column, or a list of them. */
  on: Name<S> | readonly Name<S>[];
  /** Refuses a second row with the same values. Rows with a null are never duplicates. */
  unique?: boolean;
}

/** A table's key and indexes. `signal` and `onProgress` apply to building indexes. */
export interface TableOptions<S extends Schema = Schema, K = KeyNames<S>> extends RunOptions {
  /** A column, or a list of them. With none, rows keep insertion order and get a record id. */
  key?: K;
  indexes?: Record<string, IndexOptions<S>>;
}

/** What a large list holds. */
export type LargeListOptions<O extends ColumnType, E extends Schema | ColumnType, K> = {
  owner: O;
  /** A schema, or a single type whose value is the key. */
  element: E;
} & (E extends ColumnType ? { key?: undefined } : { key: K });

export interface IndexDefinition {
  name: string;
  on: string[];
  unique: boolean;
}

/** A table as the caller wants it. Columns go by name, as they may be stored in another order. */
export interface Definition extends Omit<TableSpec, 'key'> {
  key: string[];
  indexes: IndexDefinition[];
}

export function storedName(value: unknown, name: string): string {
  if (value === '') throw new TypeError(`${name} must not be empty`);
  return check.string(value, name);
}

export function defineTable(
  name: string,
  schema: unknown,
  options: unknown,
): [Definition, RunOptions] {
  const columns = storedColumns(schema, 'schema');
  if (columns.some((column) => column.name === RECORD_ID)) throw reserved(RECORD_ID);
  const {
    key,
    indexes = [],
    ...run
  } = check.checkOptions('table', options, {
    key: keyOf(columns),
    indexes: indexesOf(columns),
    ...RUN_OPTIONS,
  });
  if (!key) columns.push({ name: RECORD_ID, type: { kind: 'int' }, nullable: false, serial: true });
  return [{ name, kind: 'table', columns, key: key ?? [RECORD_ID], indexes }, run];
}

export function defineList(name: string, options: unknown): Definition {
  const given = (value: unknown) => value;
  const { owner, element, key } = check.checkOptions('largeList', options, {
    owner: given,
    element: given,
    key: given,
  });
  if (!(owner instanceof ColumnType) || owner instanceof SerialType || owner.isNullable) {
    throw check.wrongType('owner', 'a type such as t.string(), neither serial nor nullable', owner);
  }
  checkOrdered(specOf(owner, 'owner'), 'owner');
  const isValue = element instanceof ColumnType;
  if (isValue && key !== undefined)
    throw new TypeError('an element of a single type is its own key, so key must be left out');
  const columns = storedColumns(isValue ? { [VALUE]: element } : element, 'element');
  if (columns.some((column) => column.name === OWNER)) throw reserved(OWNER);
  return {
    name,
    kind: isValue ? 'valueList' : 'list',
    columns: [...storedColumns({ [OWNER]: owner }, 'owner'), ...columns],
    key: [OWNER, ...keyOf(columns)(isValue ? VALUE : key, 'key')],
    indexes: [],
  };
}

function reserved(column: string): TypeError {
  return new TypeError(`the column name ${show(column)} is reserved`);
}

function storedColumns(schema: unknown, name: string): StoredColumn[] {
  const columns = toFields(schema, name).map((field) => ({
    ...field,
    serial: (schema as Schema)[field.name] instanceof SerialType,
  }));
  const [, second] = columns.filter(({ serial }) => serial);
  if (second)
    throw new TypeError(
      `${name} may have only one serial column, and ${show(second.name)} is a second`,
    );
  return columns;
}

function keyOf(columns: StoredColumn[]): check.Check<string[]> {
  return (value, name) => {
    const names = namesAmong(columns)(value, name);
    const nullable = columns.find((column) => column.nullable && names.includes(column.name));
    if (nullable) throw new TypeError(`the key column ${show(nullable.name)} must not be nullable`);
    return names;
  };
}

function indexesOf(columns: StoredColumn[]): check.Check<IndexDefinition[]> {
  return (indexes, option) =>
    check.entries(indexes, option).map(([name, index]) => {
      const label = `index ${show(storedName(name, 'the name of an index'))}`;
      const { on, unique = false } = check.checkOptions(label, index, {
        on: (value) => namesAmong(columns)(value, `"on" of ${label}`),
        unique: check.boolean,
      });
      if (!on) throw new TypeError(`${label} needs its columns in the option "on"`);
      return { name, on, unique };
    });
}

/** Trees order values by their bytes, and equal maps or JSON values can differ in those. */
function checkOrdered(type: TypeSpec, name: string): void {
  if (type.kind === 'map' || type.kind === 'json')
    throw new TypeError(`${name} holds a map or JSON, and so cannot be in a key or an index`);
  if ('parts' in type) for (const part of type.parts) checkOrdered(part.type, name);
}

/** One or more of `columns`, each at most once, to order a tree by. */
function namesAmong(columns: StoredColumn[]): check.Check<string[]> {
  return (value, name) => {
    const list = typeof value === 'string' ? [value] : value;
    if (!Array.isArray(list) || list.length === 0) {
      throw check.wrongType(name, 'a column name, or a list of one or more', value);
    }
    return list.map(columnName).map((column, position) => {
      const known = columns.find((other) => other.name === column);
      if (!known) throw new TypeError(`${name} names ${show(column)}, which is not a column`);
      checkOrdered(known.type, `column ${show(column)}, which ${name} names,`);
      if (list.indexOf(column) < position)
        throw new TypeError(`${name} names ${show(column)} twice`);
      return column;
    });
  };
}
