// Parsing a cell and printing it again would turn `1.50` into `1.5`. So from CSV to CSV every cell
// is carried as text, and rows are ordered or matched by hidden columns that hold the keys' values.

import type { ColumnType } from '../index.js';
import { CsvInput, type Twin } from './csv-input.js';
import type { AnyQuery, Files } from './files.js';
import type { Input } from './input.js';

/** Makes a plan's text call each hidden column by the name of the one that it stands for. */
export function withoutHiddenNames(text: string): string {
  return text
    .split('\0')
    .filter((_, at) => at % 2 === 0)
    .join('');
}

/** Whether the input's cells can go to the output as they are. */
export function keepsText(files: Files, input: Input): input is CsvInput {
  return input instanceof CsvInput && files.output.format === 'csv';
}

/** A CSV input whose cells are kept as text. */
export class TextTable {
  readonly input: CsvInput;
  /** Of the keys, and of the columns that `--type` names. */
  readonly types: ReadonlyMap<string, ColumnType>;
  /** The columns that `key` and `hide` have added. */
  readonly hidden: string[] = [];
  readonly #hasNullWords: boolean;
  readonly #side: string;
  readonly #twins: Twin[] = [];
  readonly #aliases: [name: string, column: string][] = [];
  readonly #renamed = new Map<string, string>();

  private constructor(files: Files, input: CsvInput, types: TextTable['types'], side: string) {
    this.input = input;
    this.types = types;
    this.#hasNullWords = files.flags.null !== undefined;
    this.#side = side;
    // These are read only for `--bad-rows` to check.
    for (const [column, type] of input.forced) this.key(column, type);
  }

  /** Finds the types of `keys` alone. `side` keeps apart the hidden names of joined tables. */
  static async read(files: Files, input: CsvInput, keys: string[], side = ''): Promise<TextTable> {
    return new TextTable(files, input, await input.types({ only: [], compared: keys }), side);
  }

  /** The cells, and the hidden columns so far. */
  query(): AnyQuery {
    let rows = this.input.cells(this.#twins);
    if (this.#aliases.length > 0) {
      rows = rows.derive((row) =>
        Object.fromEntries(this.#aliases.map(([name, column]) => [name, row[column]!])),
      ) as AnyQuery;
    }
    return this.#renamed.size > 0
      ? (rows.rename(Object.fromEntries(this.#renamed)) as AnyQuery)
      : rows;
  }

  /** The name of a new column that holds the cells of `column` as values of `type`. */
  key(column: string, type: ColumnType): string {
    const name = this.#hiddenName(column);
    // A key that is just another name for its column is stored once.
    if (type.kind === 'string' && !this.#hasNullWords) this.#aliases.push([name, column]);
    else this.#twins.push({ name, column, type: type.nullable() });
    return name;
  }

  /** Moves a column out of the way of another of its name, and gives its new name. */
  hide(column: string): string {
    const name = this.#hiddenName(column);
    this.#renamed.set(column, name);
    return name;
  }

  #hiddenName(column: string): string {
    const name = `${column}\0${this.#side}${this.hidden.length}\0`;
    this.hidden.push(name);
    return name;
  }
}
