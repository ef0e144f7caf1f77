import type { Command } from 'commander';
import { t, type ColumnType, type Database, type IndexOptions } from '../../index.js';
import { specOf, typeOf } from '../../schema.js';
import { withFiles, type Files } from '../files.js';
import {
  addExamples,
  addInputFlags,
  addResourceFlags,
  databaseCommand,
  FILES_HELP,
  listOf,
  quietOption,
  repeated,
  type FileFlags,
} from '../flags.js';
import type { Input } from '../input.js';
import { replaces } from '../output.js';
import { counted } from '../progress.js';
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
    .description('add the rows of files to a table, all or none, creating it if need be')
    .argument('<table>', "the table's name")
    .argument('<files...>', FILES_HELP)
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

function load(path: string, name: string, names: string[], flags: LoadFlags): Promise<void> {
  if (replaces(flags.rejects, path)) throw new TypeError('--rejects needs a file of its own');
  return inDatabase({ path }, flags, (session) =>
    withFiles(session, flags, async (files) => {
      const { db } = session;
      const input = await files.open(names);
      const layout = await (db.tables().includes(name)
        ? storedLayout(db, name, flags)
        : inferredLayout(files, input, flags));
      const rows = await db.transaction(() => fill(db, name, layout, files, input));
      if (!flags.quiet) console.log(`Loaded ${counted(rows, 'row')} into ${name}`);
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
async function inferredLayout(
  files: Files,
  input: Input,
  { key, type: forced }: LoadFlags,
): Promise<Layout> {
  const compared = [...(input.titles?.keys() ?? []), ...(key ?? [])];
  const { columns, schema } = await files.describe(await input.values({ compared }));
  const types = columns.map((column): [string, ColumnType] => {
    const type = forced?.get(column) ?? schema[column]!;
    return [column, key?.includes(column) ? keyType(type) : type.nullable()];
  });
  return { types: new Map(types), key };
}

function keyType(type: ColumnType): ColumnType {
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
  // The reader refuses a blank key and knows its line, but it would take a blank text for ''.
  const textKeys = (key ?? []).filter((column) => types.get(column)?.kind === 'string');
  const asRead = textKeys.map((column) => [column, t.string().nullable()] as const);
  const rows = await input.valuesAs(new Map([...types, ...asRead]));
  const count = await files.track('Loading', (options) => table[write](rows, options));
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
