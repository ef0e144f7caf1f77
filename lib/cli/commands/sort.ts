import type { Command } from 'commander';
import { asc, desc, type Order } from '../../index.js';
import { transform, type AnyQuery } from '../files.js';
import {
  addFileFlags,
  fileCommand,
  listOf,
  parseOrder,
  selectOption,
  wholeNumber,
  type FileFlags,
} from '../flags.js';
import { keepsText, TextTable } from '../text-table.js';

interface SortFlags extends FileFlags {
  by: Order[];
  select?: string[];
  limit?: number;
}

export function addSort(program: Command): void {
  const command = orderingCommand(program, 'sort').description(
    'sort rows by the values of some columns',
  );
  addFileFlags(command, [
    'orders.csv --by city,placed:desc --memory 64MiB -o sorted.csv',
    'logs/*.ndjson.gz --by at -o logs.parquet',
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
  return fileCommand(program, name)
    .requiredOption(
      '-b, --by <keys>',
      'columns, each as name[:asc|:desc][:nulls-first|:nulls-last]',
      listOf(parseOrder),
    )
    .addOption(selectOption())
    .action(sort);
}

function sort(names: string[], flags: SortFlags): Promise<void> {
  const { limit } = flags;
  const first = (rows: AnyQuery) => (limit === undefined ? rows : rows.limit(limit));
  return transform(flags, async (files) => {
    const input = await files.open(names);
    const keys = flags.by.map(({ column }) => input.resolve(column));
    const select = flags.select?.map((column) => input.resolve(column));
    if (!keepsText(files, input)) {
      const values = await input.values({ only: select, compared: keys });
      const rows = first(values.orderBy(...ordering(keys, flags.by)));
      return { rows: select ? rows.select(...select) : rows };
    }
    const table = await TextTable.read(files, input, keys);
    const values = keys.map((key) => table.key(key, table.types.get(key)!));
    const order = ordering(values, flags.by);
    const rows = first(table.query().orderBy(...order)).select(...(select ?? input.columns));
    return { rows, titles: input.titles, isVerbatim: true };
  });
}

/** The same directions, for other columns. */
function ordering(columns: string[], like: Order[]): Order[] {
  return like.map(({ descending, nullsFirst }, at) =>
    (descending ? desc : asc)(columns[at]!, { nulls: nullsFirst ? 'first' : 'last' }),
  );
}
