import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Query, RunOptions, Schema, UnknownSchema } from '../index.js';
import type { FileFlags } from './flags.js';
import { withProgress } from './progress.js';
import { inSession, type Session } from './session.js';

/** The command line learns its columns at run time. */
export type AnyQuery = Query<UnknownSchema>;

const STANDARD_STREAM = '-';
const UNSUPPORTED_FORMAT = /\.(?:parquet|arrow|ndjson|jsonl)$/i;

/** Runs a command that makes a query of its inputs, and writes the result. */
export function transform(
  flags: FileFlags,
  inputs: string[],
  build: (files: Files) => Promise<AnyQuery>,
): Promise<void> {
  const unsupported = [...inputs, flags.output].find(
    (name) => name && UNSUPPORTED_FORMAT.test(name),
  );
  if (unsupported) throw new TypeError(`${unsupported}: only CSV is supported so far`);

  return inSession(flags, async (session) => {
    const files = new Files(session, flags);
    try {
      await files.spool(inputs);
      await files.write(await build(files), inputs[0]!);
    } catch (error) {
      if (error instanceof Error) files.restoreNames(error);
      throw error;
    }
  });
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

  /** Copies pipes to files, since an input is read once for its types and again for its rows. */
  async spool(inputs: string[]): Promise<void> {
    for (const input of new Set(inputs.filter(isPipe))) {
      const copy = await this.#session.scratchFile(`input-${this.#copies.size}`);
      const source = isStandardInput(input) ? process.stdin : createReadStream(input);
      await pipeline(source, createWriteStream(copy), { signal: this.#session.signal });
      this.#copies.set(input, copy);
    }
  }

  /** An input with inferred types, in which each `--null` text is null. */
  values(input: string): AnyQuery {
    return this.#csv(input, { nulls: this.flags.null });
  }

  /** An input with the given types, in which only an empty cell is null. */
  cells(input: string, schema: Schema): AnyQuery {
    return this.#csv(input, { schema: schema as UnknownSchema });
  }

  /** Runs long work, which Ctrl-C cancels. */
  track<T>(label: string, work: (options: RunOptions) => Promise<T>): Promise<T> {
    const { signal } = this.#session;
    // A bar would garble rows that go to the same terminal.
    const isSilent = this.flags.quiet || (this.#output === undefined && process.stdout.isTTY);
    return isSilent ? work({ signal }) : withProgress(label, signal, work);
  }

  async write(query: AnyQuery, firstInput: string): Promise<void> {
    const { outputDelimiter, delimiter, header } = this.flags;
    const implied =
      this.#output === undefined
        ? (delimiter ?? delimiterOf(firstInput))
        : (delimiterOf(this.#output) ?? delimiter);
    const format = { delimiter: outputDelimiter ?? implied, header };
    await this.track('Running', (options) =>
      query.writeCsv(this.#output ?? process.stdout, { ...format, ...options }),
    );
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

  #csv(input: string, options: { schema?: UnknownSchema; nulls?: string[] }): AnyQuery {
    const { delimiter, header, skip } = this.flags;
    const path = this.#copies.get(input) ?? input;
    return this.#session.db.csv(path, { delimiter, header, skip, ...options });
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
