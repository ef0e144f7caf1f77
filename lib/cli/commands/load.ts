import { InvalidArgumentError, type Command } from 'commander';
import {
  t,
  type ColumnType,
  type IndexOptions,
  type RunOptions,
  type Schema,
} from '../../index.js';
import { Files, type AnyQuery } from '../files.js';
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
import { figure, withProgress } from '../progress.js';
import { inDatabase, type Session } from '../session.js';

interface LoadFlags extends FileFlags {
  key?: string[];
  index?: string[][];
  unique?: string[][];
  type?: [string, ColumnType][];
  upsert?: boolean;
}

export function addLoad(program: Command): void {
  const columns = repeated((text) => text.split(','));
  const command = databaseCommand(program, 'load')
    .description('add the rows of a file to a table, all or none, creating it if need be')
    .argument('<table>', "the table's name")
    .argument('<file>', 'a CSV file, or - for standard input')
    .option(
      '-k, --key <columns>',
      "a new table's key (default: rows keep their order)",
      listOf(String),
    )
    .option(
      '--type <column:type>',
      "a new table's column type (default: inferred); may be repeated",
      repeated(parseType),
    )
    .option('--index <columns>', 'add an index; may be repeated', columns)
    .option('--unique <columns>', 'add a unique index; may be repeated', columns)
    .option('--upsert', 'replace the rows whose key exists, rather than fail')
    .addOption(quietOption())
    .action(load);
  addExamples(addResourceFlags(addInputFlags(command)), [
    'shop.db orders orders.csv --key id --index city,amount',
    "shop.db prices prices.csv --key sku --type 'price:decimal(10,2)' --upsert",
  ]);
}

/** Reads a name of `t`, with its arguments if it has any: `price:decimal(10,2)`. */
function parseType(text: string): [string, ColumnType] {
  const [, column, name = '', given] = /^(.+):(\w+)(?:\((.*)\))?$/s.exec(text) ?? [];
  if (!Object.hasOwn(t, name)) {
    throw new InvalidArgumentError(`Expected column:type with ${Object.keys(t).join(', ')}.`);
  }
  const make = t[name as keyof typeof t] as (...parts: unknown[]) => ColumnType;
  const parts = given?.split(',').map((part) => (/^\s*\d+$/.test(part) ? Number(part) : part));
  return [column!, make(...(parts ?? []))];
}

function load(path: string, name: string, input: string, flags: LoadFlags): Promise<void> {
  return inDatabase({ path }, flags, async (session) => {
    const files = new Files(session, flags);
    try {
      await files.spool([input]);
      const rows = await session.db.transaction(() =>
        fill(session, name, files.values(input), flags),
      );
      if (!flags.quiet)
        console.log(`Loaded ${figure(rows)} ${rows === 1 ? 'row' : 'rows'} into ${name}`);
    } catch (error) {
      if (error instanceof Error) files.restoreNames(error);
      throw error;
    }
  });
}

async function fill(
  { db, signal }: Session,
  name: string,
  rows: AnyQuery,
  flags: LoadFlags,
): Promise<number> {
  const track = <T>(label: string, work: (options: RunOptions) => Promise<T>) =>
    withProgress(label, signal, work, flags.quiet);

  const stored = db.tables().includes(name) ? await db.table(name) : undefined;
  const found = await (stored?.schema() ??
    track('Finding types', (options) => rows.schema(options)));
  const key = flags.key ?? stored?.key;
  // A later file may have nulls where this one has none.
  const mayBeNull = (column: string) =>
    stored ? found[column]?.isNullable : !key?.includes(column);
  const schema = withTypes(found, flags, mayBeNull);

  const table = await db.table(name, schema, { key });
  const count = await track('Loading', (options) =>
    flags.upsert ? table.upsertMany(rows, options) : table.insertMany(rows, options),
  );
  // An index is built faster from all the rows than kept up as they come.
  await track('Indexing', (options) =>
    db.table(name, schema, { key, indexes: indexesOf(flags), ...options }),
  );
  return count;
}

/** The schema with each `--type` in place, and nullable where `mayBeNull` says. */
function withTypes(
  schema: Schema,
  { type = [] }: LoadFlags,
  mayBeNull: (column: string) => boolean | undefined,
): Schema {
  const columns = new Map([...Object.entries(schema), ...type]);
  const unknown = type.find(
    ([column, given]) => !Object.hasOwn(schema, column) && !('isSerial' in given),
  );
  if (unknown) throw new TypeError(`--type names "${unknown[0]}", which is not a column`);
  return Object.fromEntries(
    [...columns].map(([column, given]) => [
      column,
      mayBeNull(column) && !('isSerial' in given) ? given.nullable() : given,
    ]),
  );
}

/** Each index is named for its columns. */
function indexesOf({ index = [], unique = [] }: LoadFlags): Record<string, IndexOptions> {
  return Object.fromEntries([
    ...index.map((on) => [on.join(), { on }]),
    ...unique.map((on) => [on.join(), { on, unique: true }]),
  ]);
}
