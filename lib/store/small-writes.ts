// Small writes are gathered, and sent as one command. Outside a transaction, they share its commit.

import { Encoder } from '../frames/encode.js';
import type { RowFormat } from '../frames/row-format.js';
import { toError, type FrameValue, type WriteOp, type WriteOutcome } from '../native.js';
import { nextTurn, now } from '../run/pacing.js';
import type { Commands } from './commands.js';
import { Turn } from './lane.js';
import type { Scope } from './scope.js';

const BATCH_BYTES = 1024 * 1024;
/** A batch waits for the lock as one, so only calls that came close together may share it. */
const BATCH_SPAN_MS = 50;

/** One kind of small write to one table. Calls in a row that use the same one share a frame. */
export interface Operation extends Pick<WriteOp, 'table' | 'kind'> {
  format: RowFormat;
}

/** Copies the rows of one call, or gives nothing if they are too many for a small write. */
export function copyRows(
  { format }: Operation,
  rows: readonly unknown[],
  given?: FrameValue[],
): Encoder | undefined {
  if (rows.length * format.fields.length * 8 > BATCH_BYTES / 2) return undefined;
  const copies = new Encoder(format, BATCH_BYTES / 2);
  for (const row of rows) if (!copies.add(row, given)) return undefined;
  return copies;
}

/** Copies the row of a call that has one, however large. */
export function copyRow({ format }: Operation, row: unknown, given?: FrameValue[]): Encoder {
  const copy = new Encoder(format, Infinity);
  copy.add(row, given);
  return copy;
}

/** Resolves to the engine's result for the call. It fails without failing the rest of its batch. */
export function smallWrite(
  commands: Commands,
  scope: Scope,
  operation: Operation,
  rows: Encoder,
): Promise<number> {
  if (!scope.batch?.hasRoomFor(rows)) scope.batch = new Batch(commands, scope);
  return scope.batch.add(operation, rows);
}

interface Call {
  resolve(result: number): void;
  reject(error: unknown): void;
}

/** The small writes that take one turn in a lane. */
export class Batch {
  readonly #commands: Commands;
  readonly #scope: Scope;
  readonly #turn = new Turn();
  readonly #openedAt = this.#turn.since;
  readonly #groups: { operation: Operation; rows: Encoder; calls: number[] }[] = [];
  readonly #calls: Call[] = [];
  #bytes = 0;

  constructor(commands: Commands, scope: Scope) {
    this.#commands = commands;
    this.#scope = scope;
    const gathered = nextTurn();
    scope.lane
      .run(() => gathered.then(() => this.#send()), undefined, this.#turn)
      .catch((error: unknown) => this.#fail(error));
  }

  hasRoomFor(rows: Encoder): boolean {
    const { lane } = this.#scope;
    if (this.#bytes + rows.size > BATCH_BYTES || !lane.endsWith(this.#turn)) return false;
    return lane.holder === this.#turn || now() - this.#openedAt < BATCH_SPAN_MS;
  }

  add(operation: Operation, rows: Encoder): Promise<number> {
    const last = this.#groups.at(-1);
    if (last?.operation === operation) {
      last.calls.push(rows.count);
      last.rows.append(rows);
    } else {
      this.#groups.push({ operation, rows, calls: [rows.count] });
    }
    this.#bytes += rows.size;
    this.#turn.since = now();
    return new Promise((resolve, reject) => this.#calls.push({ resolve, reject }));
  }

  async #send(): Promise<void> {
    this.#seal();
    const { transaction } = this.#scope;
    transaction?.throwIfFailed();
    const ops = this.#groups.map(({ operation: { table, kind, format }, calls }) => ({
      table,
      kind,
      fields: format.fields,
      calls,
    }));
    const frames = this.#groups.map(({ rows }) => rows.flush());
    const command = { write: { ops, alone: !transaction } };
    const { results, errors } = await this.#commands.insist<WriteOutcome>(
      command,
      frames,
      this.#turn,
    );
    for (const [call, fault] of errors) {
      const error = toError(fault);
      transaction?.fail(error);
      this.#calls[call]!.reject(error);
    }
    this.#calls.forEach(({ resolve }, call) => resolve(results[call]!));
  }

  #fail(error: unknown): void {
    this.#seal();
    for (const { reject } of this.#calls) reject(error);
  }

  #seal(): void {
    if (this.#scope.batch === this) this.#scope.batch = undefined;
  }
}
