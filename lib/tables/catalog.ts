import { show, SpillwayError } from '../errors.js';
import { fromThrown, type TableInfo } from '../native.js';
import type { RunOptions } from '../run/run.js';
import type { Connection } from '../store/connection.js';
import type { Scope } from '../store/scope.js';
import { storedName, type Definition } from './definition.js';
import { additionsTo, definitionOf, named } from './difference.js';
import { fieldsOf, StoredTable } from './stored-table.js';

/** The tables of a database, or its large lists. Each has names of its own. */
export class Catalog {
  readonly #connection: Connection;
  readonly #noun: 'table' | 'large list';

  constructor(connection: Connection, noun: 'table' | 'large list') {
    this.#connection = connection;
    this.#noun = noun;
  }

  names(): string[] {
    return this.#all(this.#connection.inTransaction())
      .map(({ name }) => name)
      .sort();
  }

  /** What is stored now of a table that was opened earlier. */
  info({ id, name }: StoredTable, inTransaction = this.#connection.inTransaction()): TableInfo {
    const info = this.#all(inTransaction).find((table) => table.id === id);
    if (!info) throw this.#missing(name);
    return info;
  }

  /** Opens a table as it is stored. */
  async open(name: string): Promise<StoredTable> {
    storedName(name, `the name of the ${this.#noun}`);
    const scope = this.#connection.scope();
    const open = () => {
      const info = this.#find(name, scope.transaction !== undefined);
      if (!info) throw this.#missing(name);
      return new StoredTable(this.#connection, this, info, definitionOf(info));
    };
    return scope.isBehind ? scope.track(scope.lane.run(open)) : open();
  }

  /** Opens a table, having created it or added to it if need be. Only that takes the lock. */
  ensure(wanted: Definition, options: RunOptions = {}): Promise<StoredTable> {
    return this.#connection.write(async (scope) => {
      storedName(wanted.name, `the name of the ${this.#noun}`);
      options.signal?.throwIfAborted();
      let info = scope.isBehind
        ? undefined
        : this.#find(wanted.name, scope.transaction !== undefined);
      if (!info || Object.values(additionsTo(info, wanted)).some((added) => added.length > 0)) {
        info = await this.#connection.exclusively(
          scope,
          () => this.#apply(scope, wanted, options),
          options.signal,
        );
      }
      return new StoredTable(this.#connection, this, info, wanted);
    });
  }

  /** Resolves to whether there was such a table. */
  drop(name: string): Promise<boolean> {
    return this.#drop(name, this.#noun, async () => {
      const info = this.#find(name, true);
      if (info) await this.#connection.commands.send({ drop: info.id });
      return info !== undefined;
    });
  }

  /** Resolves to whether there was such an index. */
  dropIndex(table: StoredTable, name: string): Promise<boolean> {
    return this.#drop(name, 'index', async () => {
      const index = named(this.info(table, true).indexes, name);
      if (index) await this.#connection.commands.send({ dropIndex: { table: table.id, name } });
      return index !== undefined;
    });
  }

  #drop(name: unknown, noun: string, work: () => Promise<boolean>): Promise<boolean> {
    return this.#connection.write((scope) => {
      storedName(name, `the name of the ${noun}`);
      return this.#connection.exclusively(scope, work);
    });
  }

  /** It looks afresh, since another call or another process may have come first. */
  async #apply(scope: Scope, wanted: Definition, options: RunOptions): Promise<TableInfo> {
    const { name, kind, columns, key } = wanted;
    const { commands } = this.#connection;
    const stored = () => this.#find(name, true)!;
    if (!stored())
      await commands.send({ create: { name, kind, columns, key: positions(wanted, key) } });

    const table = stored().id;
    const additions = additionsTo(stored(), wanted);
    if (additions.columns.length > 0) {
      await commands.send({ addColumns: { table, columns: fieldsOf(additions.columns) } });
    }
    for (const added of additions.indexes) {
      const task = {
        createIndex: { table, index: { ...added, on: positions(stored(), added.on) } },
      };
      await this.#connection
        .start({ task, transaction: true }, options)
        .enrol(scope.writes)
        .finish();
    }
    return stored();
  }

  #find(name: string, inTransaction: boolean): TableInfo | undefined {
    return named(this.#all(inTransaction), name);
  }

  #all(inTransaction: boolean): TableInfo[] {
    try {
      const all = JSON.parse(this.#connection.engine.catalog(inTransaction)) as TableInfo[];
      return all.filter(({ kind }) => (kind === 'table') === (this.#noun === 'table'));
    } catch (error) {
      throw fromThrown(error);
    }
  }

  #missing(name: string): SpillwayError {
    return new SpillwayError('SCHEMA_MISMATCH', `there is no ${this.#noun} ${show(name)}`);
  }
}

function positions({ columns }: Pick<Definition, 'columns'>, names: string[]): number[] {
  return names.map((name) => columns.findIndex((column) => column.name === name));
}
