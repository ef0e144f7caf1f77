// The plain data that the facade builds and the engine runs. It crosses as JSON, and
// `crates/db/src/plan.rs` is its twin. The engine resolves names and checks types.

export type ScalarSpec =
  | { kind: 'boolean' | 'int32' | 'int' | 'bigint' | 'float32' | 'float' }
  | { kind: 'string' | 'bytes' | 'date' }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'timestamp'; unit: 'ms' | 'us' | 'ns' }
  /** Of what has only ever been null. No schema has it. */
  | { kind: 'null' };

/** A list has one part, and a map has its key and its value. Only a struct's parts have names. */
export interface NestedSpec {
  kind: 'list' | 'tuple' | 'struct' | 'map';
  parts: Field[];
}

export type CompositeSpec = NestedSpec | { kind: 'json' };

export type TypeSpec = ScalarSpec | CompositeSpec;

export interface Field {
  name: string;
  type: TypeSpec;
  nullable: boolean;
}

/** A JavaScript value. It takes its column type from the expression around it. */
export type Literal =
  | 'null'
  | { boolean: boolean }
  /** As text, since JSON has no `NaN`, `Infinity` or `-0`. */
  | { number: string }
  | { bigint: string }
  | { string: string }
  | { bytes: number[] }
  /** A `Date`, in milliseconds. */
  | { time: number }
  /** The text that a frame would have for it. */
  | { composite: [string, CompositeSpec] };

export type Operation =
  | ('eq' | 'ne' | 'lt' | 'lte' | 'gt' | 'gte' | 'is' | 'isNull' | 'not')
  /** Two operands or more. */
  | ('and' | 'or' | 'coalesce')
  | ('add' | 'sub' | 'mul' | 'div' | 'mod' | 'pow' | 'sqrt' | 'abs' | 'floor' | 'ceil')
  /** The whole, then a name, an index or a key. */
  | ('field' | 'at' | 'get')
  /** The value, then a literal count of digits. */
  | 'round'
  /** The condition, then the two branches. */
  | 'when'
  | ('lower' | 'upper' | 'trim' | 'length' | 'slice' | 'concat')
  | ('includes' | 'startsWith' | 'endsWith' | 'split')
  /** The value, then a literal pattern in the syntax of Rust's regex crate. */
  | ('matches' | 'splitByPattern')
  /** The value, then a literal time zone. */
  | ('year' | 'month' | 'day' | 'hour' | 'minute' | 'second')
  /** The value, a literal unit and a literal time zone. */
  | 'truncate';

export type Aggregate =
  /** With no operand, it counts rows. */
  | 'count'
  | ('countDistinct' | 'sum' | 'mean' | 'min' | 'max' | 'variance' | 'stddev')
  | ('first' | 'last' | 'list')
  /** Two operands. */
  | 'corr'
  /** The value, then a literal from 0 to 1. */
  | 'quantile';

export type ExprNode =
  | { column: string }
  | { literal: Literal }
  | { call: [Operation, ExprNode[]] }
  | { in: [ExprNode, Literal[]] }
  | { cast: [ExprNode, TypeSpec] }
  | { aggregate: [Aggregate, ExprNode[]] };

export interface SortKey {
  column: string;
  descending: boolean;
  nullsFirst: boolean;
}

export type JoinKind = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';

export const JOIN_ALGORITHMS = [
  'hash',
  'sort-merge',
  'index',
  'nested-loop',
  'page-nested-loop',
  'block-nested-loop',
] as const;

export type JoinAlgorithm = (typeof JOIN_ALGORITHMS)[number];

export interface Join {
  right: Plan;
  /** Left and right columns that must be equal. There are none if there is a condition. */
  on: [string, string][];
  /** The name of each column in it starts with `l.` or `r.`. */
  condition: ExprNode | null;
  kind: JoinKind;
  suffix: string | null;
  /** `null` leaves it to the planner. */
  using: JoinAlgorithm | null;
  blockPages: number | null;
}

/** A step that JavaScript does. It reads the tap of its inlet, and answers through the inlet. */
export interface ScriptStep {
  inlet: number;
  name: 'filter' | 'map' | 'flatMap' | 'transform';
  /** `null` for a filter, whose answer is a byte for each row. */
  columns: Field[] | null;
}

export interface CsvFormat {
  delimiter?: string;
  header: boolean;
  skip?: number;
  trim?: boolean;
  skipEmptyRows?: boolean;
  nulls?: string[];
  decimal?: '.' | ',';
  dateFormat?: string;
  timeZone?: string;
  twins?: number[];
}

export type Format =
  { csv: CsvFormat } | { ndjson: null } | { lines: null } | { parquet: null } | { arrow: null };

export interface FileSource {
  origin: { paths: string[] } | { stream: { name: string; inlet: number } };
  format: Format;
  /** `null` leaves the columns to the file. */
  columns: Field[] | null;
  encoding: string | null;
  /** A report goes to an inlet, in `rejected` events. */
  onBadRow: 'fail' | 'skip' | { report: number };
}

export interface RowsSource {
  /** Names this source in `input` events. Each use of a source in one run has its own. */
  inlet: number;
  columns: Field[];
  /** The number of rows, where it is known beforehand. */
  length: number | null;
}

export interface TableSource {
  id: number;
  /** Any of the stored columns, in any order. */
  columns: Field[];
}

/** The key of a property that only the facade sees, since JSON leaves symbols out. */
export const rowKey = Symbol('rowKey');

export type Source =
  | { file: FileSource }
  | { rows: RowsSource }
  | { temp: { id: number; columns: Field[] } }
  | {
      table: TableSource;
      /** The columns that tell the rows apart, and by which they ascend. */
      [rowKey]: string[];
    };

export type Step =
  | { where: ExprNode }
  | { select: [string, ExprNode][] }
  /** A name that exists is replaced where it stands. */
  | { derive: [string, ExprNode][] }
  | { rename: [string, string][] }
  | { omit: string[] }
  | { orderBy: SortKey[] }
  /** Straight after `orderBy`: a value for each sort key, then any that break ties, ascending. */
  | { after: [string, Literal][] }
  | { limit: number }
  | { offset: number }
  | { join: Join }
  | { concat: Plan }
  | { merge: { others: Plan[]; order: SortKey[] } }
  /** With no keys, whole rows are compared. */
  | { distinct: { keys: string[] | null; keepsLast: boolean } }
  | { top: { keys: string[]; order: SortKey[]; count: number } }
  | { explode: string }
  | { script: ScriptStep }
  | { aggregate: { keys: string[]; columns: [string, ExprNode][] } };

export interface Plan {
  source: Source;
  steps: Step[];
}

/** The step with each plan that it reads replaced. Every walk of a plan finds them through this. */
export function mapSubPlans(step: Step, replace: (plan: Plan) => Plan): Step {
  if ('join' in step) return { join: { ...step.join, right: replace(step.join.right) } };
  if ('concat' in step) return { concat: replace(step.concat) };
  if ('merge' in step) return { merge: { ...step.merge, others: step.merge.others.map(replace) } };
  return step;
}

/** The plans that a step reads, besides the rows of the step before it. */
export function subPlans(step: Step): Plan[] {
  const plans: Plan[] = [];
  mapSubPlans(step, (plan) => {
    plans.push(plan);
    return plan;
  });
  return plans;
}

export interface CsvStyle {
  delimiter: string;
  header: boolean;
  null: string;
  names?: string[];
  spreadsheet?: boolean;
  numericText?: boolean;
  byteOrderMark?: boolean;
}

export type Style =
  | { csv: CsvStyle }
  | { ndjson: null }
  | { parquet: null }
  | { arrow: { format: 'file' | 'stream' } };

export type Compression = 'gzip' | 'zstd';

export interface FileOutput {
  /** `null` sends the bytes to JavaScript in `output` events. */
  path: string | null;
  compression: Compression | null;
  style: Style;
}

/** The cell that made an inferred column text. */
export interface OddCell {
  file: string;
  line: number;
  text: string;
}

/** What a CSV file is like. `crates/formats/src/csv/survey.rs` has its twin. */
export interface Survey {
  delimiter: string;
  /** The lines above the header. */
  skippedLines: number;
  header: string[];
  names: string[];
  inferred: (Field & { oddCell: OddCell | null })[];
}

export type WriteKind = 'insert' | 'upsert' | 'update' | 'delete';

/** The plan's columns bind to the table's by name. */
export interface TableOutput {
  table: number;
  kind: WriteKind;
  /** The columns that become null if the plan lacks them. An existing row keeps the others. */
  nulls: string[];
}

/**
 * What a run is for: only its `schema` event, the count in `done`, frames of rows, a file or a table.
 * `names` is `schema` without inference: it reads a header at most, and its types mean nothing.
 */
export type Output =
  | 'names'
  | 'schema'
  | 'count'
  | 'rows'
  | { file: FileOutput }
  | { survey: string[] }
  | { write: TableOutput }
  /** Keeps the rows as the `temp` source that has this id. */
  | { materialize: number }
  | { explain: { analyze: boolean } }
  /** A page for each move. With `pages`, a table is cut into blocks of that many. */
  | { cursor: { pages: number | null } };

export interface IndexInfo {
  name: string;
  /** Positions among the table's columns. */
  on: number[];
  unique: boolean;
}

/** Long work that has no plan. */
export type Task =
  'verify' | { backup: string } | { createIndex: { table: number; index: IndexInfo } };

export type Request = ({ plan: Plan; output: Output } | { task: Task }) & {
  /** Whether to read the open transaction, as it is when the job starts, or the last commit. */
  transaction: boolean;
};
