import { RowFormat, type RowShape } from '../frames/row-format.js';
import type { StoredColumn, TableInfo } from '../native.js';
import { rowKey, type Field, type Source, type WriteKind } from '../plan.js';
import type { Connection } from '../store/connection.js';
import type { Operation } from '../store/small-writes.js';
import type { Catalog } from './catalog.js';
import { RECORD_ID, type Definition } from './definition.js';
import { named } from './difference.js';

/** A table or a large list as one handle knows it, which may be without some nullable columns. */
export class StoredTable {
  readonly connection: Connection;
  readonly catalog: Catalog;
  readonly id: number;
  readonly name: string;
  readonly kind: Definition['kind'];
  /** The columns that the user sees, in the order that the user gave. */
  readonly columns: StoredColumn[];
  readonly key: StoredColumn[];

  constructor(
    connection: Connection,
    catalog: Catalog,
    info: TableInfo,
    { columns, key }: Definition,
  ) {
    this.connection = connection;
    this.catalog = catalog;
    this.id = info.id;
    this.name = info.name;
    this.kind = info.kind;
    this.columns = columns.filter(({ name }) => name !== RECORD_ID);
    this.key = key.map((name) => named(columns, name)!);
  }

  /** Whether the user gave it a key. If not, it is keyed by a record id. */
  get hasKey(): boolean {
    return this.key[0]!.name !== RECORD_ID;
  }

  stats(): { rows: number; pages: number } {
    const { rows, pages } = this.catalog.info(this);
    return { rows, pages };
  }

  /** A source of these columns, in which `key` tells the rows apart. */
  source(columns: StoredColumn[], key = this.key): Source {
    return {
      table: { id: this.id, columns: fieldsOf(columns) },
      [rowKey]: key.map(({ name }) => name),
    };
  }

  /** A small write of rows that have the columns `own`, with values `given` beside each. */
  operation(kind: WriteKind, own: Field[], shape: RowShape, given: Field[] = []): Operation {
    return { table: this.id, kind, format: new RowFormat(own, shape, given) };
  }
}

export function fieldsOf(columns: StoredColumn[]): Field[] {
  return columns.map(({ name, type, nullable }) => ({ name, type, nullable }));
}
