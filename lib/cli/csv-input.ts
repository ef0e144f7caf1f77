import {
  SpillwayError,
  t,
  type ColumnType,
  type CsvOptions,
  type Input as Source,
  type UnknownSchema,
} from '../index.js';
import type { OddCell, Survey } from '../plan.js';
import { toSchema } from '../schema.js';
import type { AnyQuery, Files } from './files.js';
import type { Input, Uses } from './input.js';
import { Sample } from './lookalikes.js';
import { shownName } from './pipe.js';

type Types = ReadonlyMap<string, ColumnType>;

/** A second reading of a column, as values, beside its text. */
export interface Twin {
  name: string;
  column: string;
  type: ColumnType;
}

const SAMPLE_ROWS = 10_000;
const SHOWN_COLUMNS = 12;
const TEXT = t.string().nullable();

/** CSV: its layout, and the types of only those columns whose values a command needs. */
export class CsvInput implements Input {
  readonly names: string[];
  readonly format = 'csv';
  readonly forced = new Map<string, ColumnType>();
  readonly delimiter: string;
  /** A name for each column. Those that share one in the header go by their numbers. */
  readonly columns: string[];
  readonly titles: ReadonlyMap<string, string>;
  readonly #files: Files;
  readonly #source: () => Source;
  readonly #oddCells = new Map<string, OddCell>();
  readonly #allNull = new Set<string>();

  private constructor(files: Files, names: string[], source: () => Source, survey: Survey) {
    this.#files = files;
    this.names = names;
    this.#source = source;
    this.delimiter = survey.delimiter;
    this.columns = survey.names;
    this.titles = new Map(survey.names.map((column, at) => [column, survey.header[at]!]));
    for (const [name, type] of files.flags.type ?? []) {
      if (this.titles.has(this.resolve(name))) this.forced.set(this.resolve(name), type.nullable());
    }
  }

  /** Reads the header. */
  static async open(files: Files, names: string[], source: () => Source): Promise<CsvInput> {
    const survey = await read(files, names, source).survey([], { signal: files.session.signal });
    if (survey.skippedLines > 0 && files.overwrites(names)) {
      throw new TypeError('writing over an input would lose its title, or what --skip passes over');
    }
    return new CsvInput(files, names, source, survey);
  }

  /** As in a schema, a name may differ from the header's in letter case. */
  resolve(name: string): string {
    if (this.titles.has(name)) return name;
    const alike = this.columns.filter((column) => column.toLowerCase() === name.toLowerCase());
    return alike.length === 1 ? alike[0]! : name;
  }

  async values(uses: Uses = {}): Promise<AnyQuery> {
    return this.valuesAs(await this.types(uses));
  }

  async valuesAs(types: Types): Promise<AnyQuery> {
    const rows = this.#select(types, { onBadRow: this.#files.onBadRow({ isFinal: true }) });
    // A spreadsheet leaves columns that have neither a name nor a value.
    const unused = [...this.#allNull].filter((column) => this.titles.get(column) === '');
    return unused.length === 0 ? rows : (rows.omit(...unused) as AnyQuery);
  }

  /** The rows as text, in which only an empty cell is null, and then the twins. */
  cells(twins: Twin[] = []): AnyQuery {
    const texts = this.#schema(new Map());
    const schema = { ...texts, ...Object.fromEntries(twins.map(({ name, type }) => [name, type])) };
    return read(this.#files, this.names, this.#source, {
      schema: schema as UnknownSchema,
      twins: twins.map(({ column }) => Object.keys(texts).indexOf(column)),
      onBadRow: this.#files.onBadRow({ isFinal: true }),
    }).select(...this.columns, ...twins.map(({ name }) => name));
  }

  /** The types of the used columns, once each is known to suit its use. */
  async types({ only = this.columns, compared = [], summed = [] }: Uses): Promise<Types> {
    const columns = new Set([...only, ...compared, ...summed]);
    for (const column of columns) this.#require(column);
    const unknown = [...columns].filter((column) => !this.forced.has(column));
    const types = new Map([...(await this.#infer(unknown)), ...this.forced]);
    for (const column of new Set(compared)) await this.#refuseLookalikes(column);
    for (const column of summed) {
      this.#refuseText(column);
      // The sum is only written, so it need not fit a JavaScript number.
      if (types.get(column)!.kind === 'int' || this.#allNull.has(column)) {
        types.set(column, t.bigint().nullable());
      }
    }
    return types;
  }

  /** The first cells of a column that are not null. */
  async #sample(column: string): Promise<Sample> {
    const sample = new Sample();
    const cells = this.#select(new Map())
      .select(column)
      .where((row) => row[column]!.isNotNull())
      .limit(SAMPLE_ROWS);
    for await (const row of cells.rows({ signal: this.#files.session.signal })) {
      sample.add(row[column] as string);
    }
    return sample;
  }

  #require(column: string): void {
    if (this.titles.has(column)) return;
    const file = shownName(this.names[0]!);
    if ([...this.titles.values()].includes(column)) {
      throw badInput(`${file}, column ${quote(column)}: the header has this name more than once`);
    }
    const hint = this.#files.flags.header ? '; if that is a title, pass over it with --skip' : '';
    const known = this.columns.slice(0, SHOWN_COLUMNS).map(quote).join(', ');
    const more = this.columns.length > SHOWN_COLUMNS ? ', …' : '';
    throw new TypeError(`${file} has no column ${quote(column)}, only ${known}${more}${hint}`);
  }

  async #infer(columns: string[]): Promise<Types> {
    if (columns.length === 0) return new Map();
    const file = read(this.#files, this.names, this.#source);
    const { inferred } = await this.#files.track('Finding types', (run) =>
      file.survey(columns, run),
    );
    // It does not give the nameless, empty columns at the right.
    const types = new Map<string, ColumnType>(columns.map((column) => [column, TEXT]));
    for (const column of columns) this.#allNull.add(column);
    for (const { oddCell, ...field } of inferred) {
      types.set(field.name, toSchema([field])[field.name]!);
      if (oddCell) this.#oddCells.set(field.name, oddCell);
      if (field.type.kind !== 'null') this.#allNull.delete(field.name);
    }
    return types;
  }

  #select(types: Types, options?: CsvOptions<UnknownSchema>): AnyQuery {
    const schema = this.#schema(types);
    return read(this.#files, this.names, this.#source, { schema, ...options }).select(
      ...this.columns,
    );
  }

  /** An object puts its integer keys first, so a query has to restore the order. */
  #schema(types: Types): UnknownSchema {
    const entries = this.columns.map((name) => [name, types.get(name) ?? TEXT]);
    return Object.fromEntries(entries) as UnknownSchema;
  }

  /** Fails if a column is text only for the way that its numbers or dates are written. */
  async #refuseLookalikes(column: string): Promise<void> {
    const odd = this.#oddCells.get(column);
    if (odd && (await this.#sample(column)).looksLikeValues(odd.text)) {
      throw this.#blame(column, odd, 'though it looks like numbers or dates', 'string');
    }
  }

  #refuseText(column: string): void {
    const odd = this.#oddCells.get(column);
    if (odd) throw this.#blame(column, odd, 'which cannot be added up', 'float');
  }

  #blame(column: string, { file, line, text }: OddCell, effect: string, type: string): Error {
    const place = `${file}, line ${line}, column ${quote(column)}`;
    const asNull = 'if it means no value, pass it to --null';
    const wayOut = `otherwise correct it, or give the column a type, as in --type ${column}=${type}`;
    return badInput(
      `${place}: ${quote(text)} makes the column text, ${effect}; ${asNull}; ${wayOut}`,
    );
  }
}

function read(
  files: Files,
  names: string[],
  source: () => Source,
  options?: CsvOptions<UnknownSchema>,
): AnyQuery {
  const { delimiter, header, skip, encoding, decimal, dateFormat, timeZone, trim } = files.flags;
  return files.session.db.csv(source(), {
    delimiter,
    header,
    skip,
    encoding,
    decimal,
    dateFormat,
    timeZone,
    trim,
    nulls: files.flags.null,
    // A file that is written over would lose them for good.
    skipEmptyRows: !files.flags.keepEmptyRows && !files.overwrites(names),
    onBadRow: files.onBadRow({ isFinal: false }),
    ...options,
  });
}

function badInput(message: string): Error {
  return new SpillwayError('BAD_INPUT', message);
}

function quote(text: string): string {
  return JSON.stringify(text);
}
