import { createReadStream, createWriteStream, fstatSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { CsvOptions, Query, RunOptions, UnknownSchema } from '../index.js';
import { planOf } from './explain.js';
import type { FileFlags } from './flags.js';
import { Input } from './input.js';
import { withProgress } from './progress.js';
import { inSession, type Session } from './session.js';

/** The command line learns its columns at run time. */
export type AnyQuery = Query<UnknownSchema>;

/** What a command writes. */
export interface Result {
  rows: AnyQuery;
  /** The header's text for each column that goes by another name in `rows`. */
  titles?: ReadonlyMap<string, string>;
}

const STANDARD_STREAM = '-';
const UNSUPPORTED_FORMAT = /\.(?:parquet|arrow|ndjson|jsonl)$/i;

/** Runs a command that makes a query of its inputs, and writes the result. */
export function transform(
  flags: FileFlags,
  names: string[],
  build: (files: Files, inputs: Input[]) => Promise<Result>,
): Promise<void> {
  return inSession(flags, (session) =>
    withFiles(session, flags, names, async (files, inputs) =>
      files.write(await build(files, inputs), inputs),
    ),
  );
}

/** Opens a command's inputs for `work`, whose errors then name them as the user did. */
export async function withFiles(
  session: Session,
  flags: FileFlags,
  names: string[],
  work: (files: Files, inputs: Input[]) => Promise<void>,
): Promise<void> {
  const unsupported = [...names, flags.output].find(
    (name) => name && UNSUPPORTED_FORMAT.test(name),
  );
  if (unsupported) throw new TypeError(`${unsupported}: only CSV is supported so far`);

  const files = new Files(session, flags);
  try {
    await work(files, await files.open(names));
  } catch (error) {
    if (error instanceof Error) files.restoreNames(error);
    throw error;
  }
}

/** The inputs and the output of one command, as its flags describe them. */
export class Files {
  readonly flags: FileFlags;
  readonly #session: Session;
  /** The paths of the inputs that had to be copied. */
  readonly #copies = new Map<string, string>();

  constructor(session: Session, flags: FileFlags) {
    this.#session = session;
    this.flags = flags;
  }

  /** Aborts on Ctrl-C. */
  get signal(): AbortSignal {
    return this.#session.signal;
  }

  /** Reads the inputs' headers, and refuses the flags that do not suit them. */
  async open(names: string[]): Promise<Input[]> {
    if (this.flags.skip && names.some((name) => this.overwrites(name))) {
      throw new TypeError('writing over an input would lose the lines that --skip passes over');
    }
    await this.#spool(names);
    const inputs: Input[] = [];
    for (const name of names) {
      inputs.push(new Input(this, name, await this.csv(name).survey([], { signal: this.signal })));
    }
    for (const column of this.flags.type?.keys() ?? []) {
      if (inputs.some((input) => input.columns.includes(column))) continue;
      throw new TypeError(`--type names ${JSON.stringify(column)}, which is not a column`);
    }
    return inputs;
  }

  /** An input, laid out as the flags say. */
  csv(input: string, options?: CsvOptions<UnknownSchema>): AnyQuery {
    const { delimiter, header, skip } = this.flags;
    return this.#session.db.csv(this.pathOf(input), { delimiter, header, skip, ...options });
  }

  pathOf(input: string): string {
    return this.#copies.get(input) ?? input;
  }

  /** Runs long work, which Ctrl-C cancels. */
  track<T>(label: string, work: (options: RunOptions) => Promise<T>): Promise<T> {
    return withProgress(label, this.signal, work, this.flags.quiet);
  }

  /** Writes the rows, or with `--explain` prints their plan and leaves the output alone. */
  async write({ rows, titles }: Result, inputs: Input[]): Promise<void> {
    const { explain } = this.flags;
    if (explain) {
      console.log(await this.track('Running', (options) => planOf(rows, explain, options)));
      return;
    }
    const format = {
      delimiter: this.flags.outputDelimiter ?? this.#impliedDelimiter(inputs),
      header: this.flags.header,
      names: (await rows.columns()).map((column) => titles?.get(column) ?? column),
    };
    const write = (options: RunOptions) =>
      rows.writeCsv(this.#output ?? process.stdout, { ...format, ...options });
    // A bar would garble rows that go to the same terminal.
    const isSilent = this.flags.quiet || (this.#output === undefined && process.stdout.isTTY);
    await withProgress('Running', this.signal, write, isSilent);
  }

  /** Makes an error name the inputs as the user did, rather than their copies. */
  restoreNames(error: Error): void {
    for (const [input, copy] of this.#copies) {
      const name = isStandardInput(input) ? 'standard input' : input;
      error.message = error.message.replaceAll(copy, () => name);
    }
  }

  get #output(): string | undefined {
    return this.flags.output === STANDARD_STREAM ? undefined : this.flags.output;
  }

  /** Copies pipes to files, since an input is read once for its types and again for its rows. */
  async #spool(inputs: string[]): Promise<void> {
    for (const input of new Set(inputs.filter(isPipe))) {
      const copy = await this.#session.scratchFile(`input-${this.#copies.size}`);
      const source = isStandardInput(input) ? process.stdin : createReadStream(input);
      await pipeline(source, createWriteStream(copy), { signal: this.signal });
      this.#copies.set(input, copy);
    }
  }

  #impliedDelimiter(inputs: Input[]): string | undefined {
    const { delimiter } = this.flags;
    if (this.#output === undefined) return delimiter ?? delimiterOf(inputs[0]?.name ?? '');
    const rewritten = inputs.find(({ name }) => this.overwrites(name));
    return rewritten?.delimiter ?? delimiterOf(this.#output) ?? delimiter;
  }

  /** Whether the output is the same file as `input`. */
  overwrites(input: string): boolean {
    const identify = (path: string) => statSync(path, { throwIfNoEntry: false });
    const written = this.#output === undefined ? undefined : identify(this.#output);
    if (!written?.isFile()) return false;
    const read = isStandardInput(input) ? fstatSync(process.stdin.fd) : identify(input);
    return read?.dev === written.dev && read.ino === written.ino;
  }
}

function isStandardInput(input: string): boolean {
  return input === STANDARD_STREAM || input === '/dev/stdin';
}

function isPipe(input: string): boolean {
  return isStandardInput(input) || statSync(input, { throwIfNoEntry: false })?.isFIFO() === true;
}

function delimiterOf(file: string): string | undefined {
  return extname(file).toLowerCase() === '.tsv' ? '\t' : undefined;
}
