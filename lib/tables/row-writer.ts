import { show, SpillwayError } from '../errors.js';
import { RowFormat, type RowShape } from '../frames/row-format.js';
import type { FrameValue, StoredColumn } from '../native.js';
import type { ExprNode, Field, Plan, TableOutput } from '../plan.js';
import { describe } from '../query/describe.js';
import { Query } from '../query/query.js';
import { RowSource } from '../run/row-source.js';
import { runOptions, type RunOptions } from '../run/run.js';
import { BulkWrite } from '../store/bulk-write.js';
import type { Scope } from '../store/scope.js';
import { copyRow, copyRows, smallWrite, type Operation } from '../store/small-writes.js';
import { constantColumn } from './expressions.js';
import { KeyFormat } from './key.js';
import { fieldsOf, type StoredTable } from './stored-table.js';

type PutKind = 'insert' | 'upsert';

/** What becomes of the rows that match a condition: new values for some columns, or removal. */
export type Rewrite = [string, ExprNode][] | 'delete';

/**
 * Writes whole rows to a table. The first `givenCount` columns, such as a list's owner, lead the
 * key and are not part of the user's rows: their values are given with each call.
 */
export class RowWriter {
  /** The rest of the key, after the given columns. */
  readonly key: KeyFormat;
  readonly #table: StoredTable;
  readonly #shape: RowShape;
  readonly #given: Field[];
  readonly #own: Field[];
  readonly #operations: Partial<Record<PutKind | 'delete', Operation>> = {};

  constructor(table: StoredTable, shape: RowShape, givenCount = 0) {
    this.key = new KeyFormat(table.key.slice(givenCount));
    this.#table = table;
    this.#shape = shape;
    this.#given = fieldsOf(table.columns.slice(0, givenCount));
    this.#own = table.columns.slice(givenCount).map(inputField);
  }

  /** Resolves to the row's key. */
  put(kind: PutKind, row: unknown, given?: FrameValue[]): Promise<unknown> {
    const { connection } = this.#table;
    return connection.write((scope) => {
      const operation = this.#putOperation(kind);
      const copy = copyRow(operation, row, given);
      const key = this.key.pending((column) =>
        this.#shape === 'bare' ? row : Reflect.get(row as object, column),
      );
      return smallWrite(connection.commands, scope, operation, copy).then(key);
    });
  }

  /** Resolves to the number of rows. A short array shares a commit, as a single row does. */
  putMany(
    caller: string,
    kind: PutKind,
    rows: unknown,
    options: unknown,
    given: FrameValue[] = [],
  ): Promise<number> {
    const { connection } = this.#table;
    return connection.writeWithCallback((scope) => {
      const run = runOptions(caller, options);
      const operation = this.#putOperation(kind);
      const copies =
        Array.isArray(rows) && !run.signal && !run.onProgress && copyRows(operation, rows, given);
      if (copies) {
        const { count } = copies;
        return smallWrite(connection.commands, scope, operation, copies).then(() => count);
      }
      const nulls = this.#table.columns.filter(({ nullable }) => nullable).map(({ name }) => name);
      const write = { table: this.#table.id, kind, nulls };
      return new BulkWrite(connection, scope, this.#planOf(caller, rows, given), write, run).load();
    });
  }

  /** Resolves to whether there was such a row. */
  delete(key: unknown, given: FrameValue[] = []): Promise<boolean> {
    const { connection } = this.#table;
    return connection.write((scope) => {
      const operation = (this.#operations.delete ??= this.#table.operation(
        'delete',
        [],
        'bare',
        fieldsOf(this.#table.key),
      ));
      const copy = copyRow(operation, undefined, [...given, ...this.key.values(key)]);
      return smallWrite(connection.commands, scope, operation, copy).then(Boolean);
    });
  }

  /** Deletes the rows that match, or sets `changes` in them. Resolves to their number. */
  rewriteWhere(
    scope: Scope,
    where: ExprNode,
    changes: Rewrite,
    options: RunOptions,
  ): Promise<number> {
    const table = this.#table;
    const key = table.key.map(({ name }): [string, ExprNode] => [name, { column: name }]);
    const plan: Plan = {
      source: table.source([...new Set([...table.columns, ...table.key])]),
      steps: [{ where }, { select: changes === 'delete' ? key : [...key, ...changes] }],
    };
    describe(plan);
    const write: TableOutput = {
      table: table.id,
      kind: changes === 'delete' ? 'delete' : 'update',
      nulls: [],
    };
    return new BulkWrite(table.connection, scope, plan, write, options).rewrite();
  }

  #putOperation(kind: PutKind): Operation {
    if (kind === 'upsert' && !this.#table.hasKey) {
      throw new TypeError(`table ${show(this.#table.name)} has no key to upsert by`);
    }
    return (this.#operations[kind] ??= this.#table.operation(
      kind,
      this.#own,
      this.#shape,
      this.#given,
    ));
  }

  /** A query of another database is read as objects, like any async iterable. */
  #planOf(caller: string, rows: unknown, given: FrameValue[]): Plan {
    const shape = rows instanceof Query ? 'exact' : this.#shape;
    const plan = Query.planOf(rows, this.#table.connection) ?? {
      source: { rows: new RowSource(caller, rows, new RowFormat(this.#own, shape)) },
      steps: [],
    };
    if (given.length === 0) return plan;
    const clash = describe(plan)?.find((field) =>
      this.#given.some(({ name }) => name === field.name),
    );
    if (clash) {
      const message = `column ${show(clash.name)} of the rows is one that ${caller} sets itself`;
      throw new SpillwayError('SCHEMA_MISMATCH', message, { column: clash.name });
    }
    const derive = this.#given.map((field, position) => constantColumn(field, given[position]!));
    return { source: plan.source, steps: [...plan.steps, { derive }] };
  }
}

/** A null in a serial column asks for the next number. */
function inputField({ name, type, nullable, serial }: StoredColumn): Field {
  return { name, type, nullable: nullable || serial };
}
