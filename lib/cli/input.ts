// An input of a command, in any format.

import type { ColumnType, Input as Source, UnknownSchema } from '../index.js';
import type { ForcedTypes } from './column-types.js';
import type { AnyQuery, Files } from './files.js';
import type { Format } from './formats.js';

/** What a command does with an input's columns. */
export interface Uses {
  /** The only columns that it needs. By default it needs all. */
  only?: string[];
  /** Those that it orders or matches by. */
  compared?: string[];
  /** Those that it adds up. */
  summed?: string[];
}

export interface Input {
  /** Its files, as the user named them. */
  readonly names: string[];
  readonly format: Format;
  /** The part of `--type` that applies to it. */
  readonly forced: ForcedTypes;
  readonly delimiter?: string;
  /** What a header calls each column, where those can differ. */
  readonly titles?: ReadonlyMap<string, string>;
  /** The column that a user means by a name. */
  resolve(name: string): string;
  /** The rows, with types from `--type` or else from the input. */
  values(uses?: Uses): Promise<AnyQuery>;
  /** The rows, read as these types. */
  valuesAs(types: ReadonlyMap<string, ColumnType>): Promise<AnyQuery>;
}

/** An input whose values show their own types: NDJSON, Parquet or Arrow. */
export class TypedInput implements Input {
  readonly names: string[];
  readonly format: Exclude<Format, 'csv'>;
  readonly forced = new Map<string, ColumnType>();
  readonly #files: Files;
  readonly #source: () => Source;
  #description: ReturnType<Files['describe']> | undefined;

  private constructor(
    files: Files,
    names: string[],
    source: () => Source,
    format: TypedInput['format'],
  ) {
    this.#files = files;
    this.names = names;
    this.#source = source;
    this.format = format;
  }

  static async open(
    files: Files,
    names: string[],
    source: () => Source,
    format: TypedInput['format'],
  ): Promise<TypedInput> {
    const input = new TypedInput(files, names, source, format);
    if (files.flags.type) {
      for (const column of (await input.#describe()).columns) {
        const type = files.flags.type.get(column);
        if (type) input.forced.set(column, type.nullable());
      }
    }
    return input;
  }

  resolve(name: string): string {
    return name;
  }

  async values(): Promise<AnyQuery> {
    return this.forced.size === 0 ? this.#read({ isFinal: true }) : this.valuesAs(this.forced);
  }

  async valuesAs(types: ReadonlyMap<string, ColumnType>): Promise<AnyQuery> {
    const { columns, schema: found } = await this.#describe();
    const typed = columns.map((column) => [column, types.get(column) ?? found[column]]);
    const schema = Object.fromEntries(typed) as UnknownSchema;
    return this.#read({ isFinal: true, schema }).select(...columns);
  }

  #describe(): ReturnType<Files['describe']> {
    return (this.#description ??= this.#files.describe(this.#read({ isFinal: false })));
  }

  #read({ isFinal, schema }: { isFinal: boolean; schema?: UnknownSchema }): AnyQuery {
    const { session, flags } = this.#files;
    if (this.format !== 'ndjson') return session.db[this.format](this.#source(), { schema });
    const onBadRow = this.#files.onBadRow({ isFinal });
    return session.db.ndjson(this.#source(), { schema, encoding: flags.encoding, onBadRow });
  }
}
