import type { Command } from 'commander';
import { transform } from '../files.js';
import { addFileFlags, fileCommand, selectOption, wholeNumber, type FileFlags } from '../flags.js';
import { keepsText } from '../text-table.js';

interface ConvertFlags extends FileFlags {
  select?: string[];
  limit?: number;
}

export function addConvert(program: Command): void {
  const command = fileCommand(program, 'convert')
    .description('write files in another format, or as one')
    .addOption(selectOption())
    .action(convert);
  addFileFlags(command, [
    'orders.csv -o orders.parquet',
    'monday.ndjson.gz tuesday.ndjson.gz -o week.csv --spreadsheet',
    'export.csv --encoding windows-1252 --date-format DD/MM/YYYY --rejects bad.csv -o clean.csv',
  ]);
}

export function addHead(program: Command): void {
  const command = fileCommand(program, 'head')
    .description('give the first rows')
    .option('-n, --limit <rows>', 'how many rows', wholeNumber, 10)
    .addOption(selectOption())
    .action(convert);
  addFileFlags(command, ['orders.parquet', 'orders.csv -n 1000 --select id,city -o sample.csv']);
}

function convert(names: string[], flags: ConvertFlags): Promise<void> {
  const { limit, type, decimal, dateFormat, timeZone } = flags;
  const asksForValues = [type, flags.null, decimal, dateFormat, timeZone].some(Boolean);
  return transform(flags, async (files) => {
    const input = await files.open(names, { isPartial: limit !== undefined && !asksForValues });
    const select = flags.select?.map((column) => input.resolve(column));
    const isVerbatim = keepsText(files, input) && !asksForValues;
    let rows = isVerbatim ? input.cells() : await input.values({ only: select });
    if (select) rows = rows.select(...select);
    if (limit !== undefined) rows = rows.limit(limit);
    const columns = select ?? (isVerbatim ? input.columns : undefined);
    return { rows, columns, titles: input.titles, isVerbatim };
  });
}
