import { SpillwayError, t, type ColumnType, type UnknownSchema } from '../index.js';
import type { OddCell, Survey } from '../plan.js';
import { toSchema } from '../schema.js';
import type { AnyQuery, Files } from './files.js';
import { Sample } from './lookalikes.js';

export type Types = ReadonlyMap<string, ColumnType>;

const SAMPLE_ROWS = 10_000;
const SHOWN_COLUMNS = 12;
const TEXT = t.string().nullable();

/** One CSV file: its layout, and the types of the columns whose values a command needs. */
export class Input {
  /** As the user gave it. */
  readonly name: string;
  readonly delimiter: string;
  /** A name for each column. Those that share one in the header go by their numbers. */
  readonly columns: string[];
  /** What the header calls each of `columns`. */
  readonly titles: ReadonlyMap<string, string>;
  readonly types = new Map<string, ColumnType>();
  readonly #oddCells = new Map<string, OddCell>();
  readonly #files: Files;

  constructor(files: Files, name: string, { delimiter, names, header }: Survey) {
    this.#files = files;
    this.name = name;
    this.delimiter = delimiter;
    this.columns = names;
    this.titles = new Map(names.map((column, at) => [column, header[at]!]));
  }

  /** Fills `types` for these columns, from `--type` or else from all their cells. */
  async findTypes(columns: string[]): Promise<void> {
    for (const column of columns) this.#require(column);
    const unknown = [];
    for (const column of columns) {
      const forced = this.#files.flags.type?.get(column);
      if (forced) this.types.set(column, forced.nullable());
      else unknown.push(column);
    }
    if (unknown.length > 0) await this.#infer(unknown);
  }

  /** The rows with the columns of `types` parsed, and each `--null` text as null. */
  values(types: Types = this.types): AnyQuery {
    return this.#read(types, this.#files.flags.null);
  }

  /** The rows as text, in which only an empty cell is null. */
  cells(): AnyQuery {
    return this.#read(new Map());
  }

  /** Fails if a column is text only for the way that its numbers or dates are written. */
  async refuseLookalikes(column: string): Promise<void> {
    const odd = this.#oddCells.get(column);
    if (odd && (await this.sample(column)).looksLikeValues(odd.text)) {
      const wayOut = `give the column a type, as in --type ${column}=string`;
      throw this.#blame(
        column,
        odd,
        'the column text, though it looks like numbers or dates',
        wayOut,
      );
    }
  }

  /** Fails if a column that has to be numbers was inferred as text. */
  refuseText(column: string): void {
    const odd = this.#oddCells.get(column);
    const wayOut = `give the column a type, as in --type ${column}=float`;
    if (odd) throw this.#blame(column, odd, 'the column text, which cannot be added up', wayOut);
  }

  /** The first cells of a column that are not null. */
  async sample(column: string): Promise<Sample> {
    const sample = new Sample();
    const cells = this.values(new Map())
      .select(column)
      .where((row) => row[column]!.isNotNull())
      .limit(SAMPLE_ROWS);
    for await (const row of cells.rows({ signal: this.#files.signal })) {
      sample.add(row[column] as string);
    }
    return sample;
  }

  #require(column: string): void {
    if (this.titles.has(column)) return;
    if ([...this.titles.values()].includes(column)) {
      throw this.#badInput(`column ${quote(column)}: the header has this name more than once`);
    }
    const hint = this.#files.flags.header ? '; if that is a title, pass over it with --skip' : '';
    const known = this.columns.slice(0, SHOWN_COLUMNS).map(quote).join(', ');
    const more = this.columns.length > SHOWN_COLUMNS ? ', …' : '';
    throw new TypeError(`${this.name} has no column ${quote(column)}, only ${known}${more}${hint}`);
  }

  async #infer(columns: string[]): Promise<void> {
    const file = this.#files.csv(this.name, { nulls: this.#files.flags.null });
    const { inferred } = await this.#files.track('Finding types', (options) =>
      file.survey(columns, options),
    );
    for (const { name, type, nullable, oddCell } of inferred) {
      // Any type will do for a column of nothing but nulls, and this one has every aggregate.
      const spec = type.kind === 'null' ? ({ kind: 'int' } as const) : type;
      this.types.set(name, toSchema([{ name, type: spec, nullable }])[name]!);
      if (oddCell) this.#oddCells.set(name, oddCell);
    }
  }

  #read(types: Types, nulls?: string[]): AnyQuery {
    const schema = Object.fromEntries(this.columns.map((name) => [name, types.get(name) ?? TEXT]));
    const options = { schema: schema as UnknownSchema, delimiter: this.delimiter, nulls };
    // An object puts its integer keys first, so the order is restored.
    return this.#files.csv(this.name, options).select(...this.columns);
  }

  #blame(column: string, { line, text }: OddCell, effect: string, wayOut: string): Error {
    const place = `line ${line}, column ${quote(column)}`;
    const asNull = this.#files.flags.null?.includes(text)
      ? '--null does not apply to it, as it is in quotes'
      : 'if it means no value, pass it to --null';
    const advice = `${asNull}; otherwise correct it, or ${wayOut}`;
    return this.#badInput(`${place}: ${quote(text)} makes ${effect}; ${advice}`);
  }

  #badInput(placeAndCause: string): Error {
    return new SpillwayError('BAD_INPUT', `${this.#files.pathOf(this.name)}, ${placeAndCause}`);
  }
}

function quote(text: string): string {
  return JSON.stringify(text);
}
