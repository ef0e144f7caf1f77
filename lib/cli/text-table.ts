// Parsing a cell and printing it again would turn `1.50` into `1.5`. So `sort`, `top` and `join`
// carry every cell as text, and order or match rows by hidden columns that hold the keys' values.

import { t, when, type ColumnType, type Schema } from '../index.js';
import type { AnyQuery, Files } from './files.js';

/** A CSV file whose cells are kept as text. */
export class TextTable {
  /** The file's own columns. */
  readonly columns: string[];
  /** The columns that `key` and `hide` have added. */
  readonly hidden: string[] = [];
  /** The inferred types of the key columns. */
  readonly types: Schema;
  #query: AnyQuery;
  readonly #nulls: string[];
  readonly #prefix: string;

  private constructor(files: Files, input: string, columns: string[], types: Schema, side: string) {
    this.columns = columns;
    this.types = types;
    this.#query = files.cells(
      input,
      Object.fromEntries(columns.map((name) => [name, t.string().nullable()])),
    );
    this.#nulls = files.flags.null ?? [];
    this.#prefix = `\0${side} `;
  }

  /** Infers the types of `keys` alone. `side` keeps apart the hidden names of joined tables. */
  static async read(files: Files, input: string, keys: string[], side = ''): Promise<TextTable> {
    const values = files.values(input);
    const columns = await values.columns();
    const types = await files.track('Finding types', (options) =>
      values.select(...new Set(keys)).schema(options),
    );
    return new TextTable(files, input, columns, types, side);
  }

  get query(): AnyQuery {
    return this.#query;
  }

  /** The name of a column that holds the cells of `column` as values of `type`. */
  key(column: string, type: ColumnType): string {
    if (type.kind === 'string' && this.#nulls.length === 0) return column;
    const name = this.#hiddenName();
    this.#query = this.#query.derive((row) => {
      const cell = row[column]!;
      const text = this.#nulls.length > 0 ? when(cell.in(this.#nulls), null, cell) : cell;
      return { [name]: text.cast(type) };
    }) as AnyQuery;
    return name;
  }

  /** Moves a column out of the way of another of its name, and gives its new name. */
  hide(column: string): string {
    const name = this.#hiddenName();
    this.#query = this.#query.rename({ [column]: name }) as AnyQuery;
    return name;
  }

  #hiddenName(): string {
    const name = `${this.#prefix}${this.hidden.length}`;
    this.hidden.push(name);
    return name;
  }
}
