import { InvalidArgumentError, type Command } from 'commander';
import { count, t, type Columns, type UnknownSchema } from '../../index.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, listOf, type FileFlags } from '../flags.js';
import type { Input, Types } from '../input.js';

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

function group(file: string, flags: GroupFlags): Promise<void> {
  const { by, agg = [{ name: 'count' }] } = flags;
  const aggregates = (row: Columns<UnknownSchema>) =>
    Object.fromEntries(
      agg.map(({ name, column }) =>
        column === undefined ? [name, count()] : [`${name}_${column}`, row[column]![name]()],
      ),
    );
  return transform(flags, [file], async (_, [input]) => {
    const values = input!.values(await findTypes(input!, by ?? [], agg));
    const rows = (by ? values.groupBy(...by) : values).aggregate(aggregates) as AnyQuery;
    return { rows, titles: new Map(by?.map((key) => [key, input!.titles.get(key)!])) };
  });
}

/** The types to read the columns as, once each is known to suit its aggregates. */
async function findTypes(input: Input, keys: string[], aggregates: Aggregate[]): Promise<Types> {
  await input.findTypes([...keys, ...aggregates.flatMap(({ column }) => column ?? [])]);
  const types = new Map(input.types);
  for (const { name, column } of aggregates) {
    if (column === undefined) continue;
    if (name === 'min' || name === 'max') await input.refuseLookalikes(column);
    if (name === 'sum' || name === 'mean') input.refuseText(column);
    // The sum is only printed, so it need not fit a JavaScript number.
    if (name === 'sum' && types.get(column)!.kind === 'int')
      types.set(column, t.bigint().nullable());
  }
  return types;
}
