// An input of a command, in any format.

import {
  SpillwayError,
  t,
  type ColumnType,
  type Input as Source,
  type UnknownSchema,
} from '../index.js';
import type { ForcedTypes } from './column-types.js';
import type { AnyQuery, Files } from './files.js';
import type { Format } from './formats.js';
import { shownName } from './pipe.js';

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
      for (const column of await input.#columns()) {
        const type = files.flags.type.get(column);
        if (type) input.forced.set(column, type.nullable());
      }
    }
    return input;
  }

  resolve(name: string): string {
    return name;
  }

  async values({ only, compared = [], summed = [] }: Uses = {}): Promise<AnyQuery> {
    if (this.format === 'ndjson') await this.#refuseNumbersAsText(compared, only);
    // Types that are known by now are passed on, so that they are not inferred again.
    const known = (await this.#description)?.columns ?? [];
    if (this.forced.size === 0 && known.length === 0) return this.#read({ isFinal: true });
    return this.valuesAs(this.forced, only && [...only, ...compared, ...summed]);
  }

  async valuesAs(types: ReadonlyMap<string, ColumnType>, used?: string[]): Promise<AnyQuery> {
    // A column of Parquet or Arrow may have a type that cannot be read, so the unused are left out.
    const { columns, schema: found } = await (used && this.format !== 'ndjson'
      ? this.#files.describe(
          this.#read({ isFinal: false }).select(...new Set([...used, ...types.keys()])),
        )
      : this.#describe());
    const typed = columns.map((column) => [column, types.get(column) ?? found[column]]);
    const schema = Object.fromEntries(typed) as UnknownSchema;
    return this.#read({ isFinal: true, schema }).select(...columns);
  }

  /** Numbers that no one type holds are inferred as text, which has another order and gets quotes. */
  async #refuseNumbersAsText(compared: string[], only: string[] | undefined): Promise<void> {
    const isInPlace = this.#files.overwrites(this.names);
    if (compared.length === 0 && !isInPlace) return;
    const { columns, schema } = await this.#describe();
    for (const column of new Set([...compared, ...(isInPlace ? (only ?? columns) : [])])) {
      if (schema[column]?.kind !== 'string' || this.forced.has(column)) continue;
      // A mix of numbers and strings would be `json`, so one value speaks for all. JSON orders
      // numbers before strings.
      const asJson = { [column]: t.json().nullable() } as unknown as UnknownSchema;
      const first = await this.#read({ isFinal: false, schema: asJson })
        .where((row) => row[column]!.isNotNull())
        .select((row) => ({ isNumber: row[column]!.lt('') }))
        .first({ signal: this.#files.session.signal });
      if (!first?.isNumber) continue;
      throw new SpillwayError(
        'BAD_INPUT',
        `${shownName(this.names[0]!)}, column ${JSON.stringify(column)}: its numbers would become text, since a float would lose digits of one; keep them with --type ${column}=json, or give it another type`,
      );
    }
  }

  /** NDJSON has to be read whole for its columns, which also gives their types. */
  async #columns(): Promise<string[]> {
    if (this.format === 'ndjson') return (await this.#describe()).columns;
    return this.#read({ isFinal: false }).columns({ signal: this.#files.session.signal });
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
