// The options that commands share, and the parsers of their values.

import { InvalidArgumentError, Option, type Command } from 'commander';
import { asc, desc, type Order } from '../index.js';
import { forcedTypes, type ForcedTypes } from './column-types.js';
import { explainOption, type ExplainMode } from './explain.js';
import { formatOption, type Format } from './formats.js';
import type { Resources } from './session.js';

export interface OutputFlags {
  output?: string;
  outputFormat?: Format;
  compress?: 'gzip' | 'zstd';
  outputDelimiter?: string;
  spreadsheet?: boolean;
  bom?: boolean;
  header: boolean;
}

export interface FileFlags extends OutputFlags, Resources {
  format?: Format;
  encoding?: string;
  type?: ForcedTypes;
  badRows?: 'fail' | 'skip';
  rejects?: string;
  delimiter?: string;
  skip?: number;
  trim?: boolean;
  keepEmptyRows?: boolean;
  null?: string[];
  decimal?: '.' | ',';
  dateFormat?: string;
  timeZone?: string;
  explain?: ExplainMode;
  quiet?: boolean;
}

export const FILES_HELP = 'files that share their columns, or - for standard input';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

/** A parser for an option that takes a comma-separated list, and may be repeated. */
export function listOf<T>(parse: (item: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, ...text.split(',').map((item) => parse(item))];
}

/** A parser for an option that takes one value, and may be repeated. */
export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

/** Reads `name[:asc|:desc][:nulls-first|:nulls-last]`. */
export function parseOrder(text: string): Order {
  const [, column, direction, nulls] = /^(.*?)(?::(asc|desc))?(?::nulls-(first|last))?$/s.exec(
    text,
  )!;
  return (direction === 'desc' ? desc : asc)(column!, {
    nulls: nulls === 'first' ? 'first' : 'last',
  });
}

export function quietOption(): Option {
  return new Option('-q, --quiet', 'show no progress');
}

export function selectOption(): Option {
  return new Option('--select <columns>', 'write only these columns').argParser(listOf(String));
}

function delimiter(text: string): string {
  return text === 'tab' || text === '\\t' ? '\t' : text;
}

export function addResourceFlags(command: Command, defaultMemory?: string): Command {
  return command
    .optionsGroup('Resources:')
    .option('-m, --memory <size>', 'the memory budget, such as 64MiB or 1GB', defaultMemory)
    .option('--threads <n>', 'engine threads (default: all cores)', wholeNumber)
    .option('--temp-dir <folder>', "where to spill (default: the database's, or the system's)")
    .option('--max-spill <size>', 'fail rather than spill more than this');
}

/** Starts the definition of a command whose one input is any number of files. */
export function fileCommand(program: Command, name: string): Command {
  return program.command(name).argument('<files...>', FILES_HELP);
}

/** Finishes the definition of a command that reads and writes files. */
export function addFileFlags(command: Command, examples: string[]): Command {
  return addResourceFlags(addExamples(addOutputFlags(addInputFlags(command)), examples));
}

/** Starts the definition of a command on a database file. */
export function databaseCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .argument('<database>', 'a database file')
    .option('--shared', 'work beside other processes that opened it with `shared`');
}

export function addInputFlags(command: Command): Command {
  const badRows = new Option('--bad-rows <action>', 'what a bad row does (default: fail)');
  const decimal = new Option('--decimal <mark>', 'the decimal mark (default: detected)');
  return command
    .optionsGroup('Input:')
    .addOption(formatOption('-f, --format', 'by default, what the extension or the content says'))
    .option('--encoding <label>', 'such as windows-1252 (default: UTF-8, or UTF-16 with a mark)')
    .option('--type <types>', 'each as column=type, such as id=string', forcedTypes)
    .addOption(badRows.choices(['fail', 'skip']))
    .option('--rejects <file>', 'skip bad rows, and list them in this file')
    .optionsGroup('CSV input:')
    .option('-d, --delimiter <char>', 'a character, or "tab" (default: detected)', delimiter)
    .option('--no-header', 'there is no header; columns are column1, column2, ...')
    .option('--skip <lines>', 'lines above the header (default: detected)', wholeNumber)
    .option('--trim', 'drop spaces around cells (default: if the header has them)')
    .option('--no-trim', 'keep them')
    .option('--keep-empty-rows', 'a row of only delimiters is a row of nulls')
    .option('--null <text>', 'a cell that means null; may be repeated', repeated(String))
    .addOption(decimal.choices(['.', ',']))
    .option('--date-format <format>', 'such as DD/MM/YYYY (default: detected)')
    .option('--time-zone <zone>', 'of times with no offset, such as Europe/Oslo (default: UTC)');
}

export function addOutputFlags(command: Command): Command {
  const compress = new Option('--compress <codec>', 'by default, what a .gz or .zst ending says');
  return command
    .optionsGroup('Output:')
    .option('-o, --output <file>', 'write to this file (default: standard output)')
    .addOption(formatOption('-t, --output-format', 'by default, what the extension says'))
    .addOption(compress.choices(['gzip', 'zstd']))
    .option('--output-delimiter <char>', 'a character, or "tab"', delimiter)
    .option('--spreadsheet', 'CSV in which text that begins like a formula stays text')
    .option('--bom', 'CSV with a byte-order mark, by which Excel knows UTF-8')
    .addOption(explainOption())
    .addOption(quietOption());
}

export function addExamples(command: Command, examples: string[]): Command {
  const lines = examples.map((example) => `  spillway ${command.name()} ${example}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}
