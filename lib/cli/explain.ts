// The flag that prints a command's plan in place of its rows.

import { Option } from 'commander';
import type { Query, RunOptions } from '../index.js';
import { withoutHiddenNames } from './text-table.js';

const MODES = ['plan', 'analyze'] as const;

export type ExplainMode = (typeof MODES)[number];

export function explainOption(): Option {
  const description = 'print the plan instead of the rows; analyze runs it, and adds its figures';
  return new Option('--explain [mode]', description).choices(MODES);
}

/** Gives a bare `--explain` its mode, or it would take a file name that follows it for one. */
export function withExplainMode(args: string[]): string[] {
  return args.map((arg, at) => {
    const isBare = arg === '--explain' && !MODES.includes(args[at + 1] as ExplainMode);
    return isBare && !args.slice(0, at).includes('--') ? '--explain=plan' : arg;
  });
}

export async function planOf(
  query: Query,
  mode: ExplainMode,
  options: RunOptions,
): Promise<string> {
  return withoutHiddenNames(
    String(await query.explain({ analyze: mode === 'analyze', ...options })),
  );
}
