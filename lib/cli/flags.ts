// The options that commands share, and the parsers of their values.

import { InvalidArgumentError, Option, type Command } from 'commander';
import { forcedTypes, type ForcedTypes } from './column-types.js';
import type { Resources } from './session.js';

export interface FileFlags extends Resources {
  output?: string;
  outputDelimiter?: string;
  delimiter?: string;
  header: boolean;
  skip?: number;
  null?: string[];
  type?: ForcedTypes;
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
    .option('--temp-dir <folder>', "where to spill (default: the system's)")
    .option('--max-spill <size>', 'fail rather than spill more than this');
}

/** Finishes the definition of a command that reads and writes CSV. */
export function addFileFlags(command: Command, examples: string[]): Command {
  const lines = examples.map((example) => `  spillway ${command.name()} ${example}`);
  command
    .optionsGroup('Input:')
    .option('-d, --delimiter <char>', 'a character, or "tab" (default: detected)', delimiter)
    .option('--no-header', 'there is no header; columns are column1, column2, ...')
    .option('--skip <lines>', 'lines to pass over before the first row', wholeNumber)
    .option(
      '--null <text>',
      'a cell that means null; may be repeated',
      (text, earlier: string[] = []) => [...earlier, text],
    )
    .option(
      '--type <types>',
      'types not to infer, each as column=type, such as id=string',
      forcedTypes,
    )
    .optionsGroup('Output:')
    .option('-o, --output <file>', 'write to this file (default: standard output)')
    .option('--output-delimiter <char>', 'a character, or "tab"', delimiter)
    .option('-q, --quiet', 'show no progress')
    .addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
  return addResourceFlags(command);
}
