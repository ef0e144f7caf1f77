// Parsing a cell and printing it again would turn `1.50` into `1.5`. So `sort`, `top` and `join`
// carry every cell as text, and order or match rows by hidden columns that hold the keys' values.

import { when, type ColumnType } from '../index.js';
import type { AnyQuery, Files } from './files.js';
import type { Input } from './input.js';

/** Makes a plan's text call each hidden column by the name of the one that it stands for. */
export function withoutHiddenNames(text: string): string {
  return text
    .split('\0')
    .filter((_, at) => at % 2 === 0)
    .join('');
}

/** A CSV file whose cells are kept as text. */
export class TextTable {
  readonly input: Input;
  /** The columns that `key` and `hide` have added. */
  readonly hidden: string[] = [];
  #query: AnyQuery;
  readonly #nulls: string[];
  readonly #side: string;

  private constructor(input: Input, nulls: string[], side: string) {
    this.input = input;
    this.#query = input.cells();
    this.#nulls = nulls;
    this.#side = side;
  }

  /** Finds the types of `keys` alone. `side` keeps apart the hidden names of joined tables. */
  static async read(files: Files, input: Input, keys: string[], side = ''): Promise<TextTable> {
    await input.findTypes(keys);
    for (const key of new Set(keys)) {
      await input.refuseLookalikes(key);
      // A cell that does not fit would otherwise fail in a hidden column, and with no line.
      if (files.flags.type?.has(key)) {
        const parsed = input.values().aggregate((row) => ({ cells: row[key]!.count() }));
        await files.track('Checking types', (options) => parsed.first(options));
      }
    }
    return new TextTable(input, files.flags.null ?? [], side);
  }

  get query(): AnyQuery {
    return this.#query;
  }

  /** The name of a new column that holds the cells of `column` as values of `type`. */
  key(column: string, type: ColumnType): string {
    const name = this.#hiddenName(column);
    this.#query = this.#query.derive((row) => {
      const cell = row[column]!;
      const text = this.#nulls.length > 0 ? when(cell.in(this.#nulls), null, cell) : cell;
      // With no cast, the key is just another name for the column, and is stored once.
      return { [name]: type.kind === 'string' ? text : text.cast(type) };
    }) as AnyQuery;
    return name;
  }

  /** Moves a column out of the way of another of its name, and gives its new name. */
  hide(column: string): string {
    const name = this.#hiddenName(column);
    this.#query = this.#query.rename({ [column]: name }) as AnyQuery;
    return name;
  }

  #hiddenName(column: string): string {
    const name = `${column}\0${this.#side}${this.hidden.length}\0`;
    this.hidden.push(name);
    return name;
  }
}
