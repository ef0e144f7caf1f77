// The inputs and the output of one command, as its flags describe them.

import {
  SpillwayError,
  type BadRow,
  type CsvOptions,
  type Input as Source,
  type Query,
  type RunOptions,
  type Schema,
  type UnknownSchema,
} from '../index.js';
import { CsvInput } from './csv-input.js';
import { planOf } from './explain.js';
import type { FileFlags } from './flags.js';
import {
  formatByContent,
  formatByName,
  isText,
  SIGNATURE_BYTES,
  storageOf,
  type Format,
} from './formats.js';
import { TypedInput, type Input } from './input.js';
import { complain } from './messages.js';
import { delimiterByName, Output, pathOf, replaces, type Result } from './output.js';
import { isPipe, Pipe, shownName } from './pipe.js';
import { withProgress } from './progress.js';
import { Rejects } from './rejects.js';
import { inSession, type Session } from './session.js';

/** The command line learns its columns at run time. */
export type AnyQuery = Query<UnknownSchema>;

const CSV_FLAGS = {
  delimiter: '--delimiter',
  skip: '--skip',
  trim: '--trim',
  keepEmptyRows: '--keep-empty-rows',
  null: '--null',
  decimal: '--decimal',
  dateFormat: '--date-format',
  timeZone: '--time-zone',
} as const;

/** Runs a command that makes a query of its inputs, and writes the result. */
export function transform(
  flags: FileFlags,
  build: (files: Files) => Promise<Result>,
): Promise<void> {
  return inSession(flags, (session) =>
    withFiles(session, flags, async (files) => files.write(await build(files))),
  );
}

/** Lends `work` the files, and has its errors name them as the user did. */
export async function withFiles(
  session: Session,
  flags: FileFlags,
  work: (files: Files) => Promise<void>,
): Promise<void> {
  const rejects = await Rejects.open(session, flags);
  const files = new Files(session, flags, rejects);
  try {
    await work(files);
    if (!flags.explain) await rejects?.report();
  } catch (error) {
    if (error instanceof Error) error.message = files.restoreNames(error.message);
    throw error;
  } finally {
    await files.close();
  }
}

export class Files {
  readonly session: Session;
  readonly flags: FileFlags;
  readonly #rejects: Rejects | undefined;
  readonly #pipes = new Map<string, Pipe>();
  readonly #inputs: Input[] = [];

  constructor(session: Session, flags: FileFlags, rejects: Rejects | undefined) {
    this.session = session;
    this.flags = flags;
    this.#rejects = rejects;
  }

  /** One input, of one file or several. With `isPartial`, CSV is taken from a pipe only as needed. */
  async open(names: string[], { isPartial = false } = {}): Promise<Input> {
    const input = await this.#open(names, isPartial);
    this.#checkFlags();
    return input;
  }

  /** Two inputs, of a file each. */
  async openPair(left: string, right: string): Promise<[Input, Input]> {
    const pair: [Input, Input] = [await this.#open([left]), await this.#open([right])];
    this.#checkFlags();
    return pair;
  }

  /** Its defaults follow the open inputs. */
  get output(): Output {
    const [path, first] = [pathOf(this.flags), this.#inputs[0]];
    const replaced = this.#replaced;
    const format = replaced?.format ?? (first?.format === 'ndjson' ? 'ndjson' : 'csv');
    const delimiter =
      path === undefined
        ? (this.flags.delimiter ?? delimiterByName(first?.names[0] ?? ''))
        : (replaced?.delimiter ?? delimiterByName(path) ?? this.flags.delimiter);
    const { compress, bom } = replaced ? storageOf(path!) : {};
    return new Output(this.flags, { format, delimiter, compress, bom });
  }

  /** Whether the output would replace one of these files. */
  overwrites(names: string[]): boolean {
    return names.some((name) => replaces(pathOf(this.flags), name));
  }

  get #replaced(): Input | undefined {
    return this.#inputs.find(({ names }) => this.overwrites(names));
  }

  /** What a reader does with a bad row. Only the run that makes the result reports them. */
  onBadRow({ isFinal }: { isFinal: boolean }): CsvOptions['onBadRow'] {
    const rejects = this.#rejects;
    // Only with a function are the cells checked that the result does not need.
    if (!rejects) return isFinal && this.flags.type ? failOn : 'fail';
    if (!isFinal) return 'skip';
    return ({ file, message, ...row }) =>
      rejects.add({ ...row, file: this.restoreNames(file), message: this.restoreNames(message) });
  }

  /** Runs long work, which Ctrl-C cancels. */
  track<T>(
    label: string,
    work: (options: RunOptions, endBar: () => void) => Promise<T>,
  ): Promise<T> {
    return withProgress(label, this.session.signal, work, this.flags.quiet);
  }

  /** The names and the types of a query's columns. */
  async describe(rows: AnyQuery): Promise<{ columns: string[]; schema: Schema }> {
    const schema = await this.track('Finding types', (run) => rows.schema(run));
    const names = Object.keys(schema);
    // An object puts its integer keys first, and only then is it worth another look at the input.
    if (!/^\d+$/.test(names[0] ?? '')) return { columns: names, schema };
    return { columns: await this.track('Finding columns', (run) => rows.columns(run)), schema };
  }

  /** Writes the rows, or with `--explain` prints their plan and leaves the output alone. */
  async write(result: Result): Promise<void> {
    const { explain } = this.flags;
    if (explain) {
      const plan = await this.track('Running', (options) => planOf(result.rows, explain, options));
      return console.log(this.restoreNames(plan));
    }
    const { output } = this;
    const isInPlace = this.#replaced !== undefined;
    const isRecoded = isInPlace && this.#isRecoded(output);
    if (isInPlace && this.#rejects) {
      // The bad rows must be safe before their only copy is replaced.
      await this.track('Finding bad rows', (run) => result.rows.count(run));
      await this.#rejects.save();
    }
    await this.track('Running', (run, endBar) => output.write(result, run, endBar));
    if (isRecoded && !this.flags.quiet) complain(`${output.path} is now UTF-8 with LF line ends`);
  }

  /** Whether the file that is to be replaced has an encoding or line ends that are not written. */
  #isRecoded({ path, format }: Output): boolean {
    const { isUtf16, hasReturns } = storageOf(path!);
    const isUtf8 = !isUtf16 && new TextDecoder(this.flags.encoding).encoding === 'utf-8';
    return isText(format) && (hasReturns || !isUtf8);
  }

  restoreNames(text: string): string {
    for (const [name, { copy }] of this.#pipes) {
      text = text.replaceAll(copy, () => shownName(name));
    }
    return text;
  }

  async close(): Promise<void> {
    for (const pipe of this.#pipes.values()) await pipe.close();
  }

  async #open(names: string[], isPartial = false): Promise<Input> {
    this.#refuseLosses(names);
    await this.#openPipes(names);
    const format = this.flags.format ?? (await this.#formatOf(names));
    const source = await this.#sourceOf(names, isPartial && format === 'csv');
    const input = await (format === 'csv'
      ? CsvInput.open(this, names, source)
      : TypedInput.open(this, names, source, format));
    this.#inputs.push(input);
    return input;
  }

  /** Refuses the flags that no input would heed. */
  #checkFlags(): void {
    const hasCsv = this.#inputs.some(({ format }) => format === 'csv');
    for (const [key, flag] of Object.entries(CSV_FLAGS)) {
      if (hasCsv || this.flags[key as keyof typeof CSV_FLAGS] === undefined) continue;
      if (key === 'delimiter' && this.output.format === 'csv') continue;
      throw new TypeError(`${flag} is only for CSV input`);
    }
    for (const column of this.flags.type?.keys() ?? []) {
      if (this.#inputs.some((input) => input.forced.has(input.resolve(column)))) continue;
      throw new TypeError(`--type names ${JSON.stringify(column)}, which is not a column`);
    }
  }

  #refuseLosses(names: string[]): void {
    const { rejects, badRows } = this.flags;
    const output = pathOf(this.flags);
    if ([...names, output ?? []].flat().some((name) => replaces(rejects, name))) {
      throw new TypeError('--rejects needs a file of its own');
    }
    if (badRows === 'skip' && !rejects && this.overwrites(names)) {
      throw new TypeError(
        'writing over an input would lose its bad rows; keep them with --rejects',
      );
    }
  }

  async #openPipes(names: string[]): Promise<void> {
    for (const name of names.filter(isPipe)) {
      if (this.#pipes.has(name)) continue;
      const copy = await this.session.scratchFile(`input-${this.#pipes.size}.copy`);
      this.#pipes.set(name, await Pipe.open(name, copy, this.session.signal));
    }
  }

  /** What each query reads. A pipe is copied to a file first, unless a part of it may do. */
  async #sourceOf(names: string[], isPartial: boolean): Promise<() => Source> {
    const pipes = names.map((name) => this.#pipes.get(name));
    const [first] = pipes;
    if (isPartial && first && names.length === 1) return () => first.replay();
    for (const pipe of pipes) await pipe?.copyTo(Infinity);
    return () => names.map((name, at) => pipes[at]?.copy ?? name);
  }

  async #formatOf(names: string[]): Promise<Format> {
    const [named, other] = new Set(names.flatMap((name) => formatByName(name) ?? []));
    if (other) throw new TypeError(`the files must share a format, not be ${named} and ${other}`);
    if (named) return named;
    const { db, signal } = this.session;
    const pipe = this.#pipes.get(names[0]!);
    await pipe?.copyTo(SIGNATURE_BYTES);
    const lines = (encoding = this.flags.encoding) =>
      db.lines(pipe?.replay() ?? names[0]!, { encoding });
    return formatByContent(pipe?.copy ?? names[0]!, lines, signal);
  }
}

function failOn({ message }: BadRow): never {
  throw new SpillwayError('BAD_INPUT', message);
}
