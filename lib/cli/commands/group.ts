import { InvalidArgumentError, type Command } from 'commander';
import { count, type Columns, type UnknownSchema } from '../../index.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, fileCommand, listOf, type FileFlags } from '../flags.js';

const FUNCTIONS = ['count', 'sum', 'mean', 'min', 'max'] as const;

/** `count` with no column counts rows. */
interface Aggregate {
  name: (typeof FUNCTIONS)[number];
  column?: string;
}

interface GroupFlags extends FileFlags {
  by?: string[];
  agg?: Aggregate[];
}

export function addGroup(program: Command): void {
  const command = fileCommand(program, 'group')
    .description('aggregate the rows that agree on some columns')
    .option('-b, --by <columns>', 'the key (default: all rows form one group)', listOf(String))
    .option(
      '-a, --agg <aggregates>',
      `count, or function:column with ${FUNCTIONS.join(', ')} (default: count)`,
      listOf(parseAggregate),
    )
    .action(group);
  addFileFlags(command, [
    'orders.csv --by city --agg count,sum:amount',
    'orders.csv --agg min:placed,max:placed',
  ]);
}

function parseAggregate(text: string): Aggregate {
  if (text === 'count') return { name: 'count' };
  const name = FUNCTIONS.find((candidate) => text.startsWith(`${candidate}:`));
  if (name) return { name, column: text.slice(name.length + 1) };
  throw new InvalidArgumentError(
    `Expected count, or function:column with ${FUNCTIONS.join(', ')}.`,
  );
}

function group(names: string[], flags: GroupFlags): Promise<void> {
  const { agg = [{ name: 'count' }] } = flags;
  return transform(flags, async (files) => {
    const input = await files.open(names);
    const keys = flags.by?.map((column) => input.resolve(column)) ?? [];
    const usedBy = (...functions: Aggregate['name'][]) =>
      agg.flatMap(({ name, column }) =>
        column !== undefined && functions.includes(name) ? input.resolve(column) : [],
      );
    const values = await input.values({
      only: [...keys, ...usedBy('count')],
      compared: usedBy('min', 'max'),
      summed: usedBy('sum', 'mean'),
    });
    const aggregates = (row: Columns<UnknownSchema>) =>
      Object.fromEntries(
        agg.map(({ name, column }) =>
          column === undefined
            ? [name, count()]
            : [`${name}_${column}`, row[input.resolve(column)]![name]()],
        ),
      );
    const groups = keys.length > 0 ? values.groupBy(...keys) : values;
    const { titles } = input;
    return {
      rows: groups.aggregate(aggregates) as AnyQuery,
      titles: titles && new Map(keys.map((key) => [key, titles.get(key)!])),
    };
  });
}
