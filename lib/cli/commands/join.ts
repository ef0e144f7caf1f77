import { Option, type Command } from 'commander';
import { t, type ColumnType, type JoinKind } from '../../index.js';
import { transform, type AnyQuery } from '../files.js';
import { addFileFlags, listOf, selectOption, type FileFlags } from '../flags.js';
import { TextTable } from '../text-table.js';

type KeyPair = [left: string, right: string];

interface JoinFlags extends FileFlags {
  on: KeyPair[];
  kind: JoinKind;
  suffix?: string;
  select?: string[];
}

const KINDS: JoinKind[] = ['inner', 'left', 'right', 'full', 'semi', 'anti'];

/** Each group of inferred types can be compared among itself. */
const COMPARABLE = [['int', 'bigint', 'float'], ['date', 'timestamp'], ['boolean']];

export function addJoin(program: Command): void {
  const command = program
    .command('join')
    .description('join two files on equal keys')
    .argument('<left>', 'a CSV file, or - for standard input')
    .argument('<right>', 'another')
    .requiredOption('--on <keys>', 'columns, each as name or left=right', listOf(parsePair))
    .addOption(new Option('--kind <kind>', 'which rows to keep').choices(KINDS).default('inner'))
    .option('--suffix <text>', 'added to right columns whose names clash with left ones')
    .addOption(selectOption())
    .action(join);
  addFileFlags(command, [
    'orders.csv customers.csv --on customer=cid -o joined.csv',
    'old.csv new.csv --on region,id --kind full --suffix _new',
  ]);
}

function parsePair(text: string): KeyPair {
  const at = text.indexOf('=');
  return at < 0 ? [text, text] : [text.slice(0, at), text.slice(at + 1)];
}

function join(leftInput: string, rightInput: string, flags: JoinFlags): Promise<void> {
  return transform(flags, [leftInput, rightInput], async (files) => {
    const left = await TextTable.read(
      files,
      leftInput,
      flags.on.map(([name]) => name),
      'left',
    );
    const right = await TextTable.read(
      files,
      rightInput,
      flags.on.map(([, name]) => name),
      'right',
    );
    const joined = joinTables(left, right, flags);
    return flags.select ? joined.select(...flags.select) : joined;
  });
}

function joinTables(left: TextTable, right: TextTable, { on, kind, suffix }: JoinFlags): AnyQuery {
  const keys = on.map(([leftName, rightName]) => {
    const [leftType, rightType] = keyTypes(left.types[leftName]!, right.types[rightName]!);
    return [left.key(leftName, leftType), right.key(rightName, rightType)] as const;
  });
  // A key with one name on both sides appears once. The engine sees to that only if it is the
  // column that it joins on, rather than the text of a hidden one.
  const shared = on
    .filter(
      ([leftName, rightName], index) => leftName === rightName && keys[index]![0] !== leftName,
    )
    .map(([name]) => [name, right.hide(name)] as const);

  const joined = left.query.join(right.query, {
    on: Object.fromEntries(keys),
    kind,
    suffix,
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
