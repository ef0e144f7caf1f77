import { show, SpillwayError } from '../errors.js';
import type { StoredColumn, TableInfo } from '../native.js';
import { typeOf } from '../schema.js';
import { RECORD_ID, type Definition, type IndexDefinition } from './definition.js';

/** What a stored table lacks. */
export interface Additions {
  columns: StoredColumn[];
  indexes: IndexDefinition[];
}

/** The definition that a stored table has. */
export function definitionOf({ name, kind, columns, key, indexes }: TableInfo): Definition {
  const names = (positions: number[]) => positions.map((position) => columns[position]!.name);
  return {
    name,
    kind,
    columns,
    key: names(key),
    indexes: indexes.map((index) => ({ ...index, on: names(index.on) })),
  };
}

/** What must be added to `stored` to serve `wanted`. It throws if they differ in any other way. */
export function additionsTo(info: TableInfo, wanted: Definition): Additions {
  const stored = definitionOf(info);
  const differences = [
    ...kindDifferences(stored, wanted),
    ...keyDifferences(stored, wanted),
    ...columnDifferences(stored, wanted),
    ...indexDifferences(stored, wanted),
  ];
  if (differences.length > 0) {
    const noun = stored.kind === 'table' ? 'table' : 'large list';
    const faults = differences.map(({ text }) => text).join('; ');
    const message = `the stored ${noun} ${show(stored.name)} differs: ${faults}`;
    const column = differences.find((difference) => difference.column !== undefined)?.column;
    throw new SpillwayError('SCHEMA_MISMATCH', message, column === undefined ? {} : { column });
  }
  return {
    columns: wanted.columns.filter(({ name }) => !named(stored.columns, name)),
    indexes: wanted.indexes.filter(({ name }) => !named(stored.indexes, name)),
  };
}

export function named<T extends { name: string }>(items: T[], name: string): T | undefined {
  return items.find((item) => item.name === name);
}

interface Difference {
  text: string;
  column?: string;
}

function* kindDifferences(stored: Definition, wanted: Definition): Generator<Difference> {
  const element = ({ kind }: Definition) => (kind === 'list' ? 'a schema' : 'a single type');
  if (stored.kind !== wanted.kind)
    yield { text: `its element is ${element(stored)}, not ${element(wanted)}` };
}

function* keyDifferences(stored: Definition, wanted: Definition): Generator<Difference> {
  const [was, now] = [stored, wanted].map(({ key }) =>
    key[0] === RECORD_ID ? 'none' : listed(key),
  );
  if (was !== now) yield { text: `its key is ${was}, not ${now}` };
}

function* columnDifferences(stored: Definition, wanted: Definition): Generator<Difference> {
  const isRequired = ({ name, nullable }: StoredColumn) => !nullable && name !== RECORD_ID;
  const difference = (column: string, fault: string) => ({
    text: `column ${show(column)} ${fault}`,
    column,
  });
  const unmatched = new Map(stored.columns.map((column) => [column.name, column]));
  for (const column of wanted.columns) {
    const match = unmatched.get(column.name);
    unmatched.delete(column.name);
    if (match) {
      const [was, now] = [match, column].map((field) => String(typeOf(field)));
      if (was !== now) yield difference(column.name, `is ${was}, not ${now}`);
    } else if (isRequired(column)) {
      yield difference(column.name, 'is new, and only a nullable column can be added');
    }
  }
  for (const { name } of [...unmatched.values()].filter(isRequired)) {
    yield difference(name, 'is missing, and only a nullable column can be left out');
  }
}

function* indexDifferences(stored: Definition, wanted: Definition): Generator<Difference> {
  for (const index of wanted.indexes) {
    const match = named(stored.indexes, index.name) ?? index;
    const [was, now] = [match, index].map(
      ({ on, unique }) => `${unique ? 'unique ' : ''}on ${listed(on)}`,
    );
    if (was !== now) yield { text: `index ${show(index.name)} is ${was}, not ${now}` };
  }
}

function listed(columns: string[]): string {
  return columns.map((column) => JSON.stringify(column)).join(', ');
}
