// The values of `--type`.

import { InvalidArgumentError } from 'commander';
import { t, type ColumnType } from '../index.js';

export type ForcedTypes = ReadonlyMap<string, ColumnType>;

const NAMED_TYPES = new Map<string, ColumnType>([
  ['string', t.string()],
  ['boolean', t.boolean()],
  ['int', t.int()],
  ['bigint', t.bigint()],
  ['float', t.float()],
  ['date', t.date()],
  ['timestamp', t.timestamp()],
  ['timestamp(us)', t.timestamp('us')],
  ['timestamp(ns)', t.timestamp('ns')],
]);

/** Parses a list of `column=type`, and adds it to those of earlier uses of the option. */
export function forcedTypes(text: string, earlier: ForcedTypes = new Map()): ForcedTypes {
  const commaOutsideDecimal = /,(?!\s*\d+\))/;
  return new Map([...earlier, ...text.split(commaOutsideDecimal).map(parseItem)]);
}

function parseItem(item: string): [string, ColumnType] {
  const [, column, name = ''] = /^(.*)=(.*)$/s.exec(item) ?? [];
  const decimal = /^decimal\((\d+), *(\d+)\)$/.exec(name);
  const type = decimal ? t.decimal(Number(decimal[1]), Number(decimal[2])) : NAMED_TYPES.get(name);
  if (column !== undefined && type) return [column, type];
  const names = [...NAMED_TYPES.keys(), 'decimal(precision,scale)'].join(', ');
  throw new InvalidArgumentError(`Expected column=type, with one of ${names}.`);
}
