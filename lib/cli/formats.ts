// Which format a file is in.

import { closeSync, openSync, readSync } from 'node:fs';
import { Option } from 'commander';
import { SpillwayError, type Lines, type Query } from '../index.js';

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

/** Extensions that promise a format or a packing which is not written. */
const FOREIGN =
  /^(?:xls[xmb]?|ods|avro|orc|sqlite3?|duckdb|xml|html?|pdf|bz2|xz|lz4|lzma|br|sz|snappy|zip|7z|rar|tar|tgz|gzip|zstd)$/;

/** How a file starts, read as Latin-1. The last is Arrow's stream format. */
const SIGNATURES: [RegExp, Format][] = [
  [/^PAR1[^ -~]/, 'parquet'],
  [/^ARROW1\0/, 'arrow'],
  [/^\xFF{4}/, 'arrow'],
];
export const SIGNATURE_BYTES = 8;

const UNREAD: [RegExp, string][] = [
  [/^BZh[1-9]1AY&/, 'packed with bzip2, which is not read; pipe it through bzcat'],
  [/^\xFD7zXZ/, 'packed with xz, which is not read; pipe it through xzcat'],
  [/^PK[^ -~]{2}/, 'a zip archive or a workbook, which is not read; unpack it, or save it as CSV'],
];

const PACKINGS = [
  ['\x1F\x8B', 'gzip'],
  ['\x28\xB5\x2F\xFD', 'zstd'],
] as const;
const LINE_BYTES = 16 * 1024;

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

export function isForeign(name: string): boolean {
  return FOREIGN.test(extensionOf(name) ?? '');
}

/** For an input whose name does not tell. One that cannot be read is left to the CSV reader. */
export async function formatByContent(
  path: string,
  lines: (encoding?: string) => Query<Lines>,
  signal: AbortSignal,
): Promise<Format> {
  let start = startOf(path, SIGNATURE_BYTES);
  const unread = UNREAD.find(([signature]) => signature.test(start));
  if (unread) {
    throw new SpillwayError('BAD_INPUT', `${path} is ${unread[1]}`);
  }
  if (storageOf(path).compress) {
    // The reader of lines unpacks it, and in this encoding takes any byte.
    const unpacked = lines('latin1').select((row) => ({
      start: row.line.slice(0, SIGNATURE_BYTES),
    }));
    start = (await unpacked.first({ signal }).catch(() => undefined))?.start ?? '';
  }
  const signed = SIGNATURES.find(([signature]) => signature.test(start));
  if (signed) return signed[1];
  const first = await lines()
    .select((row) => ({ start: row.line.trim().slice(0, SIGNATURE_BYTES) }))
    .where((row) => row.start.ne(''))
    .first({ signal })
    .catch(() => undefined);
  return /^(?:\[\s*)?\{\s*(?:["}]|$)|^\[$/.test(first?.start ?? '') ? 'ndjson' : 'csv';
}

/** How a file of text is stored, as far as its first bytes tell. */
export function storageOf(path: string) {
  const start = startOf(path, LINE_BYTES);
  const compress = PACKINGS.find(([signature]) => start.startsWith(signature))?.[1];
  const isUtf16 = /^(?:\xFF\xFE|\xFE\xFF)/.test(start);
  const bom = isUtf16 || start.startsWith('\xEF\xBB\xBF');
  return { compress, bom, isUtf16, hasReturns: !compress && /^[^\n]*\r/.test(start) };
}

/** As Latin-1. It is empty if the file cannot be read, which its reader will report. */
function startOf(path: string, bytes: number): string {
  let fd: number | undefined;
  try {
    const buffer = Buffer.alloc(bytes);
    return buffer.toString('latin1', 0, readSync((fd = openSync(path, 'r')), buffer));
  } catch {
    return '';
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
