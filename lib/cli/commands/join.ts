import { Option, type Command } from 'commander';
import {
  SpillwayError,
  t,
  type ColumnType,
  type JoinAlgorithm,
  type JoinKind,
} from '../../index.js';
import { JOIN_ALGORITHMS } from '../../plan.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, listOf, selectOption, wholeNumber, type FileFlags } from '../flags.js';
import type { Input } from '../input.js';
import { TextTable } from '../text-table.js';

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
const COMPARABLE = [['int', 'bigint', 'float', 'decimal'], ['date', 'timestamp'], ['boolean']];

export function addJoin(program: Command): void {
  const command = program
    .command('join')
    .description('join two files on equal keys')
    .argument('<left>', 'a CSV file, or - for standard input')
    .argument('<right>', 'another')
    .requiredOption('--on <keys>', 'columns, each as name or left=right', listOf(parsePair))
    .addOption(new Option('--kind <kind>', 'which rows to keep').choices(KINDS).default('inner'))
    .option('--suffix <text>', 'added to right columns whose names clash with left ones')
    .addOption(new Option('--using <algorithm>', 'how to join (default: hash)').choices(ALGORITHMS))
    .option('--block-pages <n>', 'the left pages in a block of block-nested-loop', wholeNumber)
    .addOption(selectOption())
    .action(join);
  addFileFlags(command, [
    'orders.csv customers.csv --on customer=cid -o joined.csv',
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
  return transform(flags, [leftFile, rightFile], async (files, inputs) => {
    const keysOf = (side: 0 | 1) => flags.on.map((pair) => pair[side]);
    const left = await TextTable.read(files, inputs[0]!, keysOf(0), 'left');
    const right = await TextTable.read(files, inputs[1]!, keysOf(1), 'right');
    for (const pair of flags.on) {
      const isForced = pair.some((column) => flags.type?.has(column));
      if (!isForced) await refuseUnequalPadding([left.input, right.input], pair);
    }
    const joined = joinTables(left, right, flags);
    const rows = flags.select ? joined.select(...flags.select) : joined;
    return { rows, titles: joinTitles(left.input, right.input, flags) };
  });
}

/** Spaces count in text, so keys that have one after each delimiter would match no others. */
async function refuseUnequalPadding(inputs: Input[], pair: KeyPair): Promise<void> {
  const sides = inputs.map((input, side) => ({ input, column: pair[side]! }));
  if (sides.every(({ input, column }) => input.types.get(column)!.kind !== 'string')) return;
  const padded = [];
  for (const side of sides) if ((await side.input.sample(side.column)).isPadded) padded.push(side);
  if (padded.length !== 1) return;
  const { input, column } = padded[0]!;
  throw new SpillwayError(
    'BAD_INPUT',
    `${input.name}, column ${JSON.stringify(column)}: the cells start with a space, and those of ` +
      `the other file do not; remove it, or match them as they are with --type ${column}=string`,
  );
}

function joinTitles(left: Input, right: Input, { suffix = '' }: JoinFlags): Map<string, string> {
  const rightTitles = [...right.titles].map(([name, title]): [string, string] =>
    left.titles.has(name) ? [name + suffix, title + suffix] : [name, title],
  );
  return new Map([...rightTitles, ...left.titles]);
}

function joinTables(left: TextTable, right: TextTable, flags: JoinFlags): AnyQuery {
  const { on, kind, suffix, using, blockPages } = flags;
  const keys = on.map(([leftName, rightName]) => {
    const types = keyTypes(left.input.types.get(leftName)!, right.input.types.get(rightName)!);
    return [left.key(leftName, types[0]), right.key(rightName, types[1])] as const;
  });
  // A key with one name on both sides appears once. The engine cannot see to that, since it joins
  // on the hidden columns.
  const sharedNames = new Set(on.filter(([a, b]) => a === b).map(([name]) => name));
  const shared = [...sharedNames].map((name) => [name, right.hide(name)] as const);

  const joined = left.query.join(right.query, {
    on: Object.fromEntries(keys),
    kind,
    suffix,
    using,
    blockPages,
  }) as AnyQuery;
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
