import { InvalidArgumentError, type Command } from 'commander';
import { count, type Columns, type UnknownSchema } from '../../index.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, listOf, type FileFlags } from '../flags.js';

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
  const command = program
    .command('group')
    .description('aggregate the rows that agree on some columns')
    .argument('<file>', 'a CSV file, or - for standard input')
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

function group(input: string, flags: GroupFlags): Promise<void> {
  const { by, agg = [{ name: 'count' }] } = flags;
  const aggregates = (row: Columns<UnknownSchema>) =>
    Object.fromEntries(
      agg.map(({ name, column }) =>
        column === undefined ? [name, count()] : [`${name}_${column}`, row[column]![name]()],
      ),
    );
  return transform(flags, [input], async (files) => {
    const rows = files.values(input);
    return (by ? rows.groupBy(...by) : rows).aggregate(aggregates) as AnyQuery;
  });
}
