import { show, SpillwayError } from '../errors.js';
import { columnsFrom } from '../expression/callback.js';
import { RowFormat, type Cells } from '../frames/row-format.js';
import { Memo } from '../memo.js';
import * as check from '../options.js';
import type { ExprNode, Field } from '../plan.js';
import type { Scope } from '../store/scope.js';
import { copyRow, smallWrite, type Operation } from '../store/small-writes.js';
import { comparatorOf } from '../values/comparator.js';
import { isComposite } from '../values/wire.js';
import { named } from './difference.js';
import { constantColumn } from './expressions.js';
import { valueCheck, type KeyFormat } from './key.js';
import { fieldsOf, type StoredTable } from './stored-table.js';

/** Changes some of the columns of a table's rows. A key never changes. */
export class Updater {
  readonly #table: StoredTable;
  readonly #fields: Field[];
  readonly #key: KeyFormat;
  /** For each column of the key, whether a value, which it checks, equals the key's. */
  readonly #equals: ((keyed: unknown, value: unknown) => boolean)[];
  readonly #operations = new Memo<Operation>();

  constructor(table: StoredTable, key: KeyFormat) {
    this.#table = table;
    this.#fields = fieldsOf(table.columns);
    this.#key = key;
    this.#equals = table.key.map(equalityOf);
  }

  /** Resolves to whether the row existed. `changes` may repeat the key, as a whole row does. */
  update(scope: Scope, key: unknown, changes: unknown): Promise<boolean> {
    const keyValues = this.#key.values(key);
    let entries = definedEntries(changes, 'update');
    if (entries.some(([name]) => named(this.#table.key, name))) {
      entries = entries.filter(([name, value]) => !this.#repeatsKey(key, name, value));
      changes = Object.fromEntries(entries);
    }
    const names = entries.map(([name]) => name);
    const operation = this.#operations.get(JSON.stringify(names), () =>
      this.#table.operation(
        'update',
        this.#changedFields(names),
        'exact',
        fieldsOf(this.#table.key),
      ),
    );
    const copy = copyRow(operation, changes, keyValues);
    return smallWrite(this.#table.connection.commands, scope, operation, copy).then(Boolean);
  }

  /** The new value of each column that `changes` names, as an object or as a callback. */
  expressions(changes: unknown): [string, ExprNode][] {
    return typeof changes === 'function' ? this.#computed(changes) : this.#constants(changes);
  }

  #computed(callback: unknown): [string, ExprNode][] {
    const columns = columnsFrom('updateWhere', callback, this.#fields);
    const fields = this.#changedFields(columns.map(([name]) => name));
    const unknown = columns.find(([name]) => !named(fields, name));
    if (unknown)
      throw new TypeError(`table ${show(this.#table.name)} has no column ${show(unknown[0])}`);
    return columns.map(([name, value]) => [name, adaptedTo(named(fields, name)!, value)]);
  }

  #constants(changes: unknown): [string, ExprNode][] {
    const fields = this.#changedFields(
      definedEntries(changes, 'updateWhere').map(([name]) => name),
    );
    const values: Cells = [];
    new RowFormat(fields, 'exact').capture(changes, values, 0, 1);
    return fields.map((field, position) => constantColumn(field, values[position]!));
  }

  /** Passes over names that are not columns, which a row's format refuses. */
  #changedFields(names: string[]): Field[] {
    const keyed = names.find((name) => named(this.#table.key, name));
    if (keyed !== undefined) {
      throw new TypeError(
        `the key column ${show(keyed)} cannot be changed; delete the row and insert another`,
      );
    }
    return names.flatMap((name) => named(this.#fields, name) ?? []);
  }

  #repeatsKey(key: unknown, name: string, value: unknown): boolean {
    const position = this.#table.key.findIndex((column) => column.name === name);
    return position >= 0 && this.#equals[position]!(this.#key.parts(key)[position], value);
  }
}

/** One value may have several spellings, such as '1.5' and '1.50'. */
function equalityOf(column: Field): (keyed: unknown, value: unknown) => boolean {
  const name = `column ${show(column.name)}`;
  const checkValue = valueCheck(column, name);
  const compare = comparatorOf(column);
  return (keyed, value) => {
    checkValue(value);
    try {
      return compare(keyed, value) === 0;
    } catch (error) {
      if (!(error instanceof SpillwayError)) throw error;
      throw new SpillwayError(error.code, `${name}: ${error.message}`, { column: column.name });
    }
  };
}

/** A literal is read as a nested type or as JSON only beside a value of that type. */
function adaptedTo({ name, type }: Field, value: ExprNode): ExprNode {
  const needsType = isComposite(type) && 'literal' in value && value.literal !== 'null';
  return needsType ? { call: ['coalesce', [value, { column: name }]] } : value;
}

function definedEntries(changes: unknown, caller: string): [string, unknown][] {
  return check
    .entries(changes, `the changes of ${caller}`)
    .filter(([, value]) => value !== undefined);
}
