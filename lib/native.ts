// The addon's surface. Structured values cross as JSON, and rows as frames.

import { createRequire } from 'node:module';
import { SpillwayError, type ErrorCode, type Place } from './errors.js';
import type { Field, IndexInfo, Survey, WriteKind } from './plan.js';
import type { PlanNode } from './query/explain.js';

const require = createRequire(import.meta.url);

interface Addon {
  /** Checks a plan without I/O, and gives a {@link Description}. */
  describe(plan: string): string;
  Engine: new (options: string) => Engine;
  Codec: new (field: string) => NativeCodec;
}

/** The values of one {@link Field}, each as the JSON of its wire form. */
export interface NativeCodec {
  /** Gives the length of the bytes, and fills `out` only if they fit. */
  encode(text: string, out: Uint8Array): number;
  /** Gives null for bytes that `encode` would not give. */
  decode(bytes: Uint8Array): string | null;
  compare(a: string, b: string): number;
}

export interface Engine {
  stats(): string;
  /** Every failure comes as an event. */
  start(request: string): Job;
  /** Runs a {@link Command} after those sent before it, and gives a {@link Reply}. */
  command(command: string, frames: Uint8Array[]): Promise<string>;
  /** Gives every {@link TableInfo}. Like all synchronous reads, it throws a {@link NativeError}. */
  catalog(inTransaction: boolean): string;
  /** Where synchronous reads put their frames. One that needs more room only gives its size. */
  setScratch(buffer: Uint8Array): void;
  /** `columns` lists the {@link Field}s to give. */
  reader(table: number, columns: string): Reader;
  /** Gives an {@link InlineResult} if the request needs only a few cached rows. */
  runInline(request: string): string | null;
  /** Frees a `temp` source, once the jobs that are reading it have ended. */
  dropTemp(id: number): void;
  close(): Promise<void>;
}

/** A value as it stands in a frame. */
export type FrameValue = number | bigint | string | Uint8Array;

/** `get` and `range` give the bytes that they put in the scratch: 0 if there are no rows. */
export interface Reader {
  get(key: FrameValue | FrameValue[], inTransaction: boolean): number;
  count(prefix: FrameValue[], inTransaction: boolean): number;
  /** Gives -1 if the rows are too many, or not in the cache. */
  range(
    from: FrameValue[],
    to: FrameValue[],
    limit: number,
    reverse: boolean,
    inTransaction: boolean,
  ): number;
}

export interface InlineResult {
  bytes: number;
  rows: number;
}

export interface Events {
  /** The next {@link JobEvent}. One call at a time; `buffer` is the engine's until it settles. */
  next(buffer: Uint8Array): Promise<string>;
}

/**
 * What a cursor's job is to give: the frames of one page, or none at the end of the block.
 * - `next`: the page after the one last given
 * - `mark`: the same, after marking the one last given
 * - `reset`: the marked page
 * - `block`: the first page of the next block
 */
export type Move = 'next' | 'mark' | 'reset' | 'block';

export interface Job extends Events {
  /** The input of a JavaScript step. It fails with `CLOSED` if the job ends first. */
  tap(inlet: number): Events;
  /** Each move is answered by one `output` event, which must come before the next move. */
  steer(move: Move): void;
  /** Answers an `input` event. The frame is the engine's until that inlet's next one. */
  supply(inlet: number, frame: Uint8Array | null): void;
  /** Answers the `lock` event, once a transaction is open and nothing else is writing in it. */
  grant(): void;
  cancel(): void;
  progress(): string;
}

export interface NativeError extends Place {
  code: ErrorCode | 'TYPE' | 'RANGE';
  message: string;
}

/** `columns` is null while some source has yet to be inferred. */
export type Description = { columns: Field[] | null } | { error: NativeError };

/** `done` and `error` come last, after the job has released all it held, and then repeat. */
export type JobEvent =
  | { schema: Field[] }
  | { survey: Survey }
  | { plan: PlanNode }
  | { input: number }
  /** Like `input`, but the inlet is to take these rows before it answers. */
  | { rejected: [inlet: number, rows: (NativeError & { text: string })[]] }
  | { output: number }
  | { grow: number }
  | { lock: null }
  | { done: { rows: number } }
  | { error: NativeError };

export interface StoredColumn extends Field {
  serial: boolean;
}

export interface TableSpec {
  name: string;
  kind: 'table' | 'list' | 'valueList';
  columns: StoredColumn[];
  /** Positions among the columns; never empty. */
  key: number[];
}

/** Ids are random, and columns are only appended. */
export interface TableInfo extends TableSpec {
  id: number;
  indexes: IndexInfo[];
  rows: number;
  pages: number;
}

/** Calls of one kind on one table, whose rows share a frame. Each call is all or nothing. */
export interface WriteOp {
  table: number;
  kind: WriteKind;
  /** The frame's columns. */
  fields: Field[];
  /** How many rows each call has. */
  calls: number[];
}

/** Calls are numbered across all the ops of a command. */
export interface WriteOutcome {
  /** The last serial key of an insert or an upsert; how many rows an update or a delete found. */
  results: number[];
  errors: [call: number, error: NativeError][];
}

export type Command =
  | ('open' | 'commit' | 'rollback' | 'compact')
  /** Gives false if another process is writing. */
  | 'begin'
  /** If `alone`, it has a transaction of its own, and gives null if another process is writing. */
  | { write: { ops: WriteOp[]; alone: boolean } }
  /** Gives the new table's id. */
  | { create: TableSpec }
  | { addColumns: { table: number; columns: Field[] } }
  | { dropIndex: { table: number; name: string } }
  | { drop: number };

export type Reply<T> = { ok: T } | { error: NativeError };

let loaded: Addon | undefined;

export function addon(): Addon {
  return (loaded ??= require('../native/binding.cjs') as Addon);
}

export function toError({ code, message, ...place }: NativeError): Error {
  if (code === 'TYPE') return new TypeError(message);
  if (code === 'RANGE') return new RangeError(message);
  return new SpillwayError(code, message, place);
}

/** The error to report for what a synchronous read threw. */
export function fromThrown(thrown: unknown): Error {
  const { message } = thrown as Error;
  if (message.startsWith('{')) return toError(JSON.parse(message) as NativeError);
  return new SpillwayError('INTERNAL', message, { cause: thrown });
}
