// The options that commands share, and the parsers of their values.

import { InvalidArgumentError, Option, type Command } from 'commander';
import { asc, desc, type Order } from '../index.js';
import { forcedTypes, type ForcedTypes } from './column-types.js';
import { explainOption, type ExplainMode } from './explain.js';
import type { Resources } from './session.js';

export interface FileFlags extends Resources {
  output?: string;
  outputDelimiter?: string;
  delimiter?: string;
  header: boolean;
  skip?: number;
  null?: string[];
  type?: ForcedTypes;
  explain?: ExplainMode;
  quiet?: boolean;
}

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

/** Finishes the definition of a command that reads and writes CSV. */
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
  return command
    .optionsGroup('Input:')
    .option('-d, --delimiter <char>', 'a character, or "tab" (default: detected)', delimiter)
    .option('--no-header', 'there is no header; columns are column1, column2, ...')
    .option('--skip <lines>', 'lines to pass over before the first row', wholeNumber)
    .option('--null <text>', 'a cell that means null; may be repeated', repeated(String))
    .option(
      '--type <types>',
      'types not to infer, each as column=type, such as id=string',
      forcedTypes,
    );
}

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('-o, --output <file>', 'write to this file (default: standard output)')
    .option('--output-delimiter <char>', 'a character, or "tab"', delimiter)
    .addOption(explainOption())
    .addOption(quietOption());
}

export function addExamples(command: Command, examples: string[]): Command {
  const lines = examples.map((example) => `  spillway ${command.name()} ${example}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}
