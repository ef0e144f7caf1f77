import type { Command } from 'commander';
import { asc, desc, type Order } from '../../index.js';
import { transform } from '../files.js';
import {
  addFileFlags,
  listOf,
  parseOrder,
  selectOption,
  wholeNumber,
  type FileFlags,
} from '../flags.js';
import { TextTable } from '../text-table.js';

interface SortFlags extends FileFlags {
  by: Order[];
  select?: string[];
  limit?: number;
}

export function addSort(program: Command): void {
  const command = orderingCommand(program, 'sort').description(
    'sort a file by the values of some columns',
  );
  addFileFlags(command, [
    'orders.csv --by city,placed:desc --memory 64MiB -o sorted.csv',
    '- --by score:desc:nulls-first --null NA < results.csv',
  ]);
}

export function addTop(program: Command): void {
  const command = orderingCommand(program, 'top')
    .description('give the first rows of a sort, without sorting the rest')
    .option('-n, --limit <rows>', 'how many rows', wholeNumber, 10);
  addFileFlags(command, ['orders.csv --by amount:desc -n 100']);
}

function orderingCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .argument('<file>', 'a CSV file, or - for standard input')
    .requiredOption(
      '-b, --by <keys>',
      'columns, each as name[:asc|:desc][:nulls-first|:nulls-last]',
      listOf(parseOrder),
    )
    .addOption(selectOption())
    .action(sort);
}

function sort(file: string, flags: SortFlags): Promise<void> {
  return transform(flags, [file], async (files, [input]) => {
    const keys = flags.by.map(({ column }) => column);
    const table = await TextTable.read(files, input!, keys);
    const { columns, titles, types } = table.input;
    const order = flags.by.map(({ column, descending, nullsFirst }) =>
      (descending ? desc : asc)(table.key(column, types.get(column)!), {
        nulls: nullsFirst ? 'first' : 'last',
      }),
    );
    const sorted = table.query.orderBy(...order);
    const wanted = flags.limit === undefined ? sorted : sorted.limit(flags.limit);
    return { rows: wanted.select(...(flags.select ?? columns)), titles };
  });
}
