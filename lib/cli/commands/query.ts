import type { Command } from 'commander';
import { count, t, type Database, type Order } from '../../index.js';
import { withFiles, type AnyQuery } from '../files.js';
import { parseFilter, toCondition, type Filter } from '../filter.js';
import {
  addExamples,
  addOutputFlags,
  addResourceFlags,
  databaseCommand,
  listOf,
  parseOrder,
  repeated,
  selectOption,
  wholeNumber,
  type FileFlags,
} from '../flags.js';
import { pathOf, replaces } from '../output.js';
import { inDatabase } from '../session.js';

interface QueryFlags extends FileFlags {
  where?: Filter[];
  by?: Order[];
  select?: string[];
  offset?: number;
  limit?: number;
  count?: boolean;
}

const Listing = { name: t.string(), kind: t.string(), rows: t.int(), columns: t.string() };

export function addQuery(program: Command): void {
  const command = databaseCommand(program, 'query')
    .description('write the rows of a table, or list the tables')
    .argument('[table]', 'a table or a large list (default: list them)')
    .option(
      '-w, --where <condition>',
      'a column, one of = != < <= > >=, and a value; may be repeated',
      repeated(parseFilter),
    )
    .option(
      '-b, --by <keys>',
      'the order, each as name[:asc|:desc][:nulls-first|:nulls-last]',
      listOf(parseOrder),
    )
    .addOption(selectOption())
    .option('--offset <rows>', 'pass over this many rows', wholeNumber)
    .option('-n, --limit <rows>', 'write at most this many rows', wholeNumber)
    .option('--count', 'write only the number of rows')
    .action(query);
  addOutputFlags(command).option('--no-header', 'write no column names');
  addExamples(addResourceFlags(command), [
    'shop.db',
    "shop.db orders --where city=Oslo --where 'amount>=100' --by amount:desc -n 10",
  ]);
}

function query(path: string, table: string | undefined, flags: QueryFlags): Promise<void> {
  return inDatabase({ path, readOnly: true }, flags, (session) =>
    withFiles(session, flags, async (files) => {
      if (replaces(pathOf(flags), path))
        throw new TypeError(`the output would replace the database ${path}`);
      const rows = table === undefined ? listing(session.db) : await rowsOf(session.db, table);
      await files.write({ rows: await refine(rows, flags) });
    }),
  );
}

async function rowsOf(db: Database, name: string): Promise<AnyQuery> {
  if (db.tables().includes(name)) return db.table(name);
  if (db.largeLists().includes(name)) return (await db.largeList(name)).query();
  const names = [...db.tables(), ...db.largeLists()].join(', ') || 'none';
  throw new TypeError(`there is no table "${name}"; the database has ${names}`);
}

function listing(db: Database): AnyQuery {
  async function* entries() {
    for (const name of db.tables()) {
      const table = await db.table(name);
      yield { name, kind: 'table', rows: table.stats().rows, columns: await columnsOf(table) };
    }
    for (const name of db.largeLists()) {
      const list = await db.largeList(name);
      yield { name, kind: 'list', rows: list.stats().rows, columns: await columnsOf(list.query()) };
    }
  }
  return db.from(entries, Listing) as unknown as AnyQuery;
}

async function columnsOf(rows: AnyQuery): Promise<string> {
  return (await rows.columns()).join(' ');
}

async function refine(
  rows: AnyQuery,
  { where = [], by, offset, limit, select, count: isCount }: QueryFlags,
): Promise<AnyQuery> {
  const schema = await rows.schema();
  for (const filter of where) rows = rows.where(toCondition(filter, schema));
  if (by) rows = rows.orderBy(...by);
  if (offset !== undefined) rows = rows.offset(offset);
  if (limit !== undefined) rows = rows.limit(limit);
  if (select) rows = rows.select(...select);
  return isCount ? (rows.aggregate(() => ({ count: count() })) as unknown as AnyQuery) : rows;
}
