// Types as `--type` takes them and as `schema` shows them.

import { InvalidArgumentError } from 'commander';
import { t, type ColumnType } from '../index.js';
import { typeOf } from '../schema.js';

export type ForcedTypes = ReadonlyMap<string, ColumnType>;

const NAMED_TYPES = new Map<string, ColumnType>([
  ['string', t.string()],
  ['boolean', t.boolean()],
  ['bytes', t.bytes()],
  ['int32', t.int32()],
  ['int', t.int()],
  ['bigint', t.bigint()],
  ['float32', t.float32()],
  ['float', t.float()],
  ['date', t.date()],
  ['timestamp', t.timestamp()],
  ['timestamp(us)', t.timestamp('us')],
  ['timestamp(ns)', t.timestamp('ns')],
  ['json', t.json()],
]);

/** Parses a list of `column=type`, and adds it to those of earlier uses of the option. */
export function forcedTypes(text: string, earlier: ForcedTypes = new Map()): ForcedTypes {
  const commaOutsideDecimal = /,(?!\s*\d+\))/;
  return new Map([...earlier, ...text.split(commaOutsideDecimal).map(parseItem)]);
}

export function typeName({ kind, precision, scale, unit, parts }: ColumnType): string {
  if (kind === 'decimal') return `decimal(${precision},${scale})`;
  if (kind === 'timestamp' && unit !== 'ms') return `timestamp(${unit})`;
  const inner = parts?.map(
    (part) => (kind === 'struct' ? `${part.name}: ` : '') + typeName(typeOf(part)),
  );
  return inner ? `${kind}(${inner.join(', ')})` : kind;
}

function parseItem(item: string): [string, ColumnType] {
  const [, column, name = ''] = /^(.*)=(.*)$/s.exec(item) ?? [];
  const decimal = /^decimal\((\d+), *(\d+)\)$/.exec(name);
  const type = decimal ? t.decimal(Number(decimal[1]), Number(decimal[2])) : NAMED_TYPES.get(name);
  if (column !== undefined && type) return [column, type];
  const names = [...NAMED_TYPES.keys(), 'decimal(precision,scale)'].join(', ');
  throw new InvalidArgumentError(`Expected column=type, with one of ${names}.`);
}
