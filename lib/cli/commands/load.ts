import type { Command } from 'commander';
import type { ColumnType, Database, IndexOptions } from '../../index.js';
import { specOf, typeOf } from '../../schema.js';
import { withFiles, type Files } from '../files.js';
import {
  addExamples,
  addInputFlags,
  addResourceFlags,
  databaseCommand,
  listOf,
  quietOption,
  repeated,
  type FileFlags,
} from '../flags.js';
import type { Input } from '../input.js';
import { figure } from '../progress.js';
import { inDatabase } from '../session.js';

interface LoadFlags extends FileFlags {
  key?: string[];
  index?: string[][];
  unique?: string[][];
  upsert?: boolean;
}

/** What a table is asked to be. `db.table` refuses one that differs from the stored table. */
interface Layout {
  types: Map<string, ColumnType>;
  key: readonly string[] | undefined;
}

export function addLoad(program: Command): void {
  const columns = repeated((text) => text.split(','));
  const command = databaseCommand(program, 'load')
    .description('add the rows of a file to a table, all or none, creating it if need be')
    .argument('<table>', "the table's name")
    .argument('<file>', 'a CSV file, or - for standard input')
    .option('-k, --key <columns>', "a new table's key (default: none)", listOf(String))
    .option('--index <columns>', 'add an index; may be repeated', columns)
    .option('--unique <columns>', 'add a unique index; may be repeated', columns)
    .option('--upsert', 'replace the rows whose key exists, rather than fail')
    .addOption(quietOption())
    .action(load);
  addExamples(addResourceFlags(addInputFlags(command)), [
    'shop.db orders orders.csv --key id --index city,amount',
    "shop.db prices prices.csv --key sku --type 'price=decimal(10,2)' --upsert",
  ]);
}

function load(path: string, name: string, file: string, flags: LoadFlags): Promise<void> {
  return inDatabase({ path }, flags, (session) =>
    withFiles(session, flags, [file], async (files, [input]) => {
      const { db } = session;
      const layout = await (db.tables().includes(name)
        ? storedLayout(db, name, flags)
        : inferredLayout(input!, flags));
      const rows = await db.transaction(() => fill(db, name, layout, files, input!));
      if (!flags.quiet)
        console.log(`Loaded ${figure(rows)} ${rows === 1 ? 'row' : 'rows'} into ${name}`);
    }),
  );
}

async function storedLayout(db: Database, name: string, flags: LoadFlags): Promise<Layout> {
  const table = await db.table(name);
  const types = new Map<string, ColumnType>(Object.entries(await table.schema()));
  for (const [column, type] of flags.type ?? []) {
    types.set(column, types.get(column)?.isNullable === false ? type : type.nullable());
  }
  return { types, key: flags.key ?? table.key };
}

/** Every column outside the key is nullable, since a later file may have nulls where this has none. */
async function inferredLayout(input: Input, { key, type: forced }: LoadFlags): Promise<Layout> {
  await input.findTypes([...new Set([...input.columns, ...(key ?? [])])]);
  for (const column of input.columns) await input.refuseLookalikes(column);
  const types = input.columns.map((column): [string, ColumnType] => {
    const type = forced?.get(column) ?? input.types.get(column)!;
    return [column, key?.includes(column) ? keyType(type) : type.nullable()];
  });
  return { types: new Map(types), key };
}

/** A blank key is then refused by the reader, which knows its line. As text, it would be read as ''. */
function keyType(type: ColumnType): ColumnType {
  if (type.kind === 'string') return type;
  return typeOf({ name: '', type: specOf(type, 'the key'), nullable: false });
}

async function fill(
  db: Database,
  name: string,
  { types, key }: Layout,
  files: Files,
  input: Input,
): Promise<number> {
  const flags: LoadFlags = files.flags;
  const schema = Object.fromEntries(types);
  const table = await db.table(name, schema, { key });
  const write = flags.upsert ? 'upsertMany' : 'insertMany';
  const count = await files.track('Loading', (options) =>
    table[write](input.values(types), options),
  );
  // An index is built faster from all the rows than kept up as they come.
  const indexes = indexesOf(flags);
  await files.track('Indexing', (options) => db.table(name, schema, { key, indexes, ...options }));
  return count;
}

/** Each index is named for its columns. */
function indexesOf({ index = [], unique = [] }: LoadFlags): Record<string, IndexOptions> {
  return Object.fromEntries([
    ...index.map((on) => [on.join(), { on }]),
    ...unique.map((on) => [on.join(), { on, unique: true }]),
  ]);
}
