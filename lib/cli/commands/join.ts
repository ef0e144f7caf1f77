import { Option, type Command } from 'commander';
import { t, type ColumnType, type JoinAlgorithm, type JoinKind } from '../../index.js';
import { JOIN_ALGORITHMS } from '../../plan.js';
import type { CsvInput } from '../csv-input.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, listOf, selectOption, wholeNumber, type FileFlags } from '../flags.js';
import { keepsText, TextTable } from '../text-table.js';

type KeyPair = [left: string, right: string];

interface JoinFlags extends FileFlags {
  on: KeyPair[];
  kind: JoinKind;
  suffix?: string;
  using?: JoinAlgorithm;
  blockPages?: number;
  select?: string[];
}

const KINDS: JoinKind[] = ['inner', 'left', 'right', 'full', 'semi', 'anti'];

/** A file has no index to look keys up in. */
const ALGORITHMS = JOIN_ALGORITHMS.filter((name) => name !== 'index');

/** Each group of types can be compared among itself. */
const COMPARABLE = [
  ['int32', 'int', 'bigint', 'float32', 'float', 'decimal'],
  ['date', 'timestamp'],
  ['boolean'],
];

export function addJoin(program: Command): void {
  const command = program
    .command('join')
    .description('join two files on equal keys')
    .argument('<left>', 'a file, or - for standard input')
    .argument('<right>', 'another')
    .requiredOption('--on <keys>', 'columns, each as name or left=right', listOf(parsePair))
    .addOption(new Option('--kind <kind>', 'which rows to keep').choices(KINDS).default('inner'))
    .option('--suffix <text>', 'added to right columns whose names clash with left ones')
    .addOption(new Option('--using <algorithm>', 'how to join (default: hash)').choices(ALGORITHMS))
    .option('--block-pages <n>', 'the left pages in a block of block-nested-loop', wholeNumber)
    .addOption(selectOption())
    .action(join);
  addFileFlags(command, [
    'orders.csv customers.csv --on customer=cid -o joined.parquet',
    'old.csv new.csv --on region,id --kind full --suffix _new',
    'orders.csv customers.csv --on customer=cid --using sort-merge --explain analyze',
  ]);
}

function parsePair(text: string): KeyPair {
  const at = text.indexOf('=');
  return at < 0 ? [text, text] : [text.slice(0, at), text.slice(at + 1)];
}

function join(leftFile: string, rightFile: string, flags: JoinFlags): Promise<void> {
  if (flags.blockPages !== undefined && flags.using !== 'block-nested-loop') {
    throw new TypeError('--block-pages needs --using block-nested-loop');
  }
  const selected = (rows: AnyQuery) => (flags.select ? rows.select(...flags.select) : rows);
  return transform(flags, async (files) => {
    const [leftInput, rightInput] = await files.openPair(leftFile, rightFile);
    const on = flags.on.map(([a, b]): KeyPair => [leftInput.resolve(a), rightInput.resolve(b)]);
    const keysOf = (side: 0 | 1) => on.map((pair) => pair[side]);
    if (!keepsText(files, leftInput) || !keepsText(files, rightInput)) {
      const left = await leftInput.values({ compared: keysOf(0) });
      const right = await rightInput.values({ compared: keysOf(1) });
      return { rows: selected(joinOn(on, left, right, flags)) };
    }
    const left = await TextTable.read(files, leftInput, keysOf(0), 'left');
    const right = await TextTable.read(files, rightInput, keysOf(1), 'right');
    const rows = selected(joinTables(left, right, { ...flags, on }));
    return { rows, titles: joinTitles(leftInput, rightInput, flags), isVerbatim: true };
  });
}

function joinOn(keys: KeyPair[], left: AnyQuery, right: AnyQuery, flags: JoinFlags): AnyQuery {
  const { kind, suffix, using, blockPages } = flags;
  const on = Object.fromEntries(keys);
  if (Object.keys(on).length < keys.length) throw new TypeError('--on names a left column twice');
  return left.join(right, { on, kind, suffix, using, blockPages }) as AnyQuery;
}

function joinTitles(
  left: CsvInput,
  right: CsvInput,
  { suffix = '' }: JoinFlags,
): Map<string, string> {
  const rightTitles = [...right.titles].map(([name, title]): [string, string] =>
    left.titles.has(name) ? [name + suffix, title + suffix] : [name, title],
  );
  return new Map([...rightTitles, ...left.titles]);
}

function joinTables(left: TextTable, right: TextTable, flags: JoinFlags): AnyQuery {
  const { on, kind } = flags;
  const keys = on.map(([leftName, rightName]): KeyPair => {
    const types = keyTypes(left.types.get(leftName)!, right.types.get(rightName)!);
    return [left.key(leftName, types[0]), right.key(rightName, types[1])];
  });
  // A key with one name on both sides appears once. The engine cannot see to that, since it joins
  // on the hidden columns.
  const sharedNames = new Set(on.filter(([a, b]) => a === b).map(([name]) => name));
  const shared = [...sharedNames].map((name) => [name, right.hide(name)] as const);

  const joined = joinOn(keys, left.query(), right.query(), flags);
  if (kind === 'semi' || kind === 'anti') return joined.omit(...left.hidden) as AnyQuery;

  const hasLoneRightRows = (kind === 'right' || kind === 'full') && shared.length > 0;
  const merged = hasLoneRightRows
    ? (joined.derive((row) =>
        Object.fromEntries(shared.map(([name, twin]) => [name, row[name]!.coalesce(row[twin]!)])),
      ) as AnyQuery)
    : joined;
  return merged.omit(...left.hidden, ...right.hidden) as AnyQuery;
}

/** Keys match by value where their types allow, and otherwise as text. */
function keyTypes(left: ColumnType, right: ColumnType): [ColumnType, ColumnType] {
  const isComparable = COMPARABLE.some(
    (kinds) => kinds.includes(left.kind) && kinds.includes(right.kind),
  );
  return isComparable ? [left, right] : [t.string(), t.string()];
}
