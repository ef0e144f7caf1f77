import type { Command } from 'commander';
import { count, t } from '../../index.js';
import { typeName } from '../column-types.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, fileCommand, type FileFlags } from '../flags.js';

const Description = { column: t.string(), type: t.string(), nullable: t.boolean() };

export function addCount(program: Command): void {
  const command = fileCommand(program, 'count').description('count the rows').action(countRows);
  addFileFlags(command, ['orders.csv', 'logs/*.ndjson.gz --bad-rows skip']);
}

export function addSchema(program: Command): void {
  const command = fileCommand(program, 'schema')
    .description('list the columns, with the types that hold for all the rows')
    .action(describe);
  addFileFlags(command, ['orders.csv', 'orders.parquet --output-format ndjson']);
}

function countRows(names: string[], flags: FileFlags): Promise<void> {
  return transform(flags, async (files) => {
    const values = await (await files.open(names)).values({ only: [] });
    const rows = values.aggregate(() => ({ count: count() })) as unknown as AnyQuery;
    return { rows, isBare: true };
  });
}

function describe(names: string[], flags: FileFlags): Promise<void> {
  return transform(flags, async (files) => {
    const { columns, schema } = await files.describe(await (await files.open(names)).values());
    const described = columns.map((column) => {
      const type = schema[column]!;
      return { column, type: typeName(type), nullable: type.isNullable };
    });
    return { rows: files.session.db.from(described, Description) as unknown as AnyQuery };
  });
}
