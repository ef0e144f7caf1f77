// Where a command's rows go, and in which format.

import { fstatSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Writable } from 'node:stream';
import type { RunOptions, WriteCsvOptions } from '../index.js';
import type { AnyQuery } from './files.js';
import type { OutputFlags } from './flags.js';
import { extensionOf, formatByName, isForeign, isText, type Format } from './formats.js';
import { isStandardInput, STANDARD_STREAM } from './pipe.js';

/** What a command writes. */
export interface Result {
  rows: AnyQuery;
  /** The names of its columns. They must be given if the rows can be read only once. */
  columns?: string[];
  /** The header's text for each column that goes by another name in `rows`. */
  titles?: ReadonlyMap<string, string>;
  /** Whether its cells are the text of CSV inputs, numbers included. */
  isVerbatim?: boolean;
  /** Whether it is one value, which standard output gets with no name and no table. */
  isBare?: boolean;
}

/** What an output is like where neither its name nor a flag says. */
export interface Defaults {
  format: Format;
  delimiter?: string;
  compress?: OutputFlags['compress'];
  bom?: boolean;
}

const CSV_FLAGS = {
  outputDelimiter: '--output-delimiter',
  spreadsheet: '--spreadsheet',
  bom: '--bom',
} as const;

export class Output {
  /** With none, it is standard output. */
  readonly path: string | undefined;
  readonly format: Format;
  readonly #flags: OutputFlags;
  readonly #delimiter: string | undefined;
  /** Whether a flag asks for data that a table on a terminal would not be. */
  readonly #isStyled: boolean;

  constructor(flags: OutputFlags, defaults: Defaults) {
    this.path = pathOf(flags);
    if (!flags.outputFormat && isForeign(this.path ?? '')) {
      throw new TypeError(
        `cannot write ${this.path} as its name says; use .csv, .tsv or .ndjson, with or without .gz or .zst, or else .parquet or .arrow`,
      );
    }
    const csvFlag = Object.entries(CSV_FLAGS).find(
      ([key]) => flags[key as keyof typeof CSV_FLAGS],
    )?.[1];
    const asked = flags.outputFormat ?? formatByName(this.path ?? '') ?? (csvFlag && 'csv');
    this.format = asked ?? defaults.format;
    this.#flags = { compress: defaults.compress, bom: defaults.bom, ...flags };
    this.#delimiter = flags.outputDelimiter ?? defaults.delimiter;
    this.#isStyled = asked !== undefined;
    if (csvFlag && this.format !== 'csv') throw new TypeError(`${csvFlag} is only for CSV output`);
    if (flags.compress && !isText(this.format)) {
      throw new TypeError('--compress is only for CSV and NDJSON output');
    }
    if (this.isTerminal && (flags.compress || !isText(this.format))) {
      throw new TypeError('this output is not text, so it needs -o or a pipe');
    }
  }

  get isTerminal(): boolean {
    return this.path === undefined && process.stdout.isTTY === true;
  }

  /** It calls `makeWay` before it prints on a terminal. */
  async write(result: Result, run: RunOptions, makeWay = () => {}): Promise<unknown> {
    const { rows } = result;
    const to = this.path ?? (this.isTerminal ? terminal(makeWay) : process.stdout);
    const compression = this.#flags.compress;
    if (result.isBare && this.path === undefined && !this.#isStyled) {
      return rows.writeCsv(to, { header: false, compression, ...run });
    }
    if (this.isTerminal && !this.#isStyled) return this.#print(result, to as Writable, run);
    switch (this.format) {
      case 'csv':
        return rows.writeCsv(to, { ...(await this.#csvOptions(result, run)), compression, ...run });
      case 'ndjson':
        return rows.writeNdjson(to, { compression, ...run });
      case 'parquet':
        return rows.writeParquet(to, run);
      case 'arrow':
        return rows.writeArrow(to, run);
    }
  }

  async #csvOptions(
    { rows, columns, titles, isVerbatim }: Result,
    { signal }: RunOptions,
  ): Promise<WriteCsvOptions> {
    const { header, spreadsheet, bom } = this.#flags;
    return {
      delimiter: this.#delimiter,
      header,
      names: titles && titled(columns ?? (await rows.columns({ signal })), titles),
      spreadsheet,
      numericText: spreadsheet && isVerbatim,
      byteOrderMark: bom,
    };
  }

  async #print(
    { rows, columns: known, titles }: Result,
    to: Writable,
    run: RunOptions,
  ): Promise<void> {
    const { printTable } = await import('./terminal.js');
    const columns = known ?? (await rows.columns(run));
    const header = this.#flags.header ? titled(columns, titles) : undefined;
    await printTable(rows, { columns, header, to }, run);
  }
}

export function pathOf({ output }: OutputFlags): string | undefined {
  return output === STANDARD_STREAM ? undefined : output;
}

export function delimiterByName(name: string): string | undefined {
  return extensionOf(name) === 'tsv' ? '\t' : undefined;
}

/** Whether writing to `path` would replace the file `other`. */
export function replaces(path: string | undefined, other: string): boolean {
  if (path === undefined) return false;
  const identify = (name: string) => statSync(name, { throwIfNoEntry: false });
  const written = identify(path);
  if (!written) return resolve(path) === resolve(other);
  const read = isStandardInput(other) ? fstatSync(0) : identify(other);
  return written.isFile() && read?.dev === written.dev && read.ino === written.ino;
}

function terminal(makeWay: () => void): Writable {
  return new Writable({
    write(chunk: Buffer, _, done) {
      makeWay();
      process.stdout.write(chunk, done);
    },
  });
}

function titled(columns: string[], titles: Result['titles']): string[] {
  return columns.map((column) => titles?.get(column) ?? column);
}
