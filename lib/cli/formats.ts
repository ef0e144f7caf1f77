// Which format a file is in.

import { open } from 'node:fs/promises';
import { Option } from 'commander';
import type { Lines, Query } from '../index.js';

const FORMATS = ['csv', 'ndjson', 'parquet', 'arrow'] as const;

export type Format = (typeof FORMATS)[number];

const BY_EXTENSION = new Map<string | undefined, Format>([
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['ndjson', 'ndjson'],
  ['jsonl', 'ndjson'],
  ['json', 'ndjson'],
  ['parquet', 'parquet'],
  ['arrow', 'arrow'],
  ['arrows', 'arrow'],
  ['feather', 'arrow'],
]);

/** How a file starts, read as Latin-1. The last is Arrow's stream format. */
const SIGNATURES: [RegExp, Format][] = [
  [/^PAR1[^ -~]/, 'parquet'],
  [/^ARROW1\0/, 'arrow'],
  [/^\xFF{4}/, 'arrow'],
];
export const SIGNATURE_BYTES = 8;

export function formatOption(flag: string, description: string): Option {
  return new Option(`${flag} <format>`, description).choices(FORMATS);
}

export function isText(format: Format): boolean {
  return format === 'csv' || format === 'ndjson';
}

/** In lower case, and before any `.gz` or `.zst`. */
export function extensionOf(name: string): string | undefined {
  return /\.(\w+)$/.exec(name.toLowerCase().replace(/\.(?:gz|zst)$/, ''))?.[1];
}

export function formatByName(name: string): Format | undefined {
  return BY_EXTENSION.get(extensionOf(name));
}

/** For an input whose name does not tell. One that cannot be read is left to the CSV reader. */
export async function formatByContent(
  path: string,
  lines: Query<Lines>,
  signal: AbortSignal,
): Promise<Format> {
  const start = await startOf(path).catch(() => '');
  const signed = SIGNATURES.find(([signature]) => signature.test(start));
  if (signed) return signed[1];
  const first = await lines
    .select((row) => ({ start: row.line.trim().slice(0, SIGNATURE_BYTES) }))
    .where((row) => row.start.ne(''))
    .first({ signal })
    .catch(() => undefined);
  return /^(?:\[\s*)?\{\s*(?:["}]|$)|^\[$/.test(first?.start ?? '') ? 'ndjson' : 'csv';
}

async function startOf(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(SIGNATURE_BYTES));
    return buffer.toString('latin1', 0, bytesRead);
  } finally {
    await file.close();
  }
}
