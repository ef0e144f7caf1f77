// A table is a recipe for a file, which is generated once and then kept in the data folder.

import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Random } from './random.js';

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {'boolean' | 'int32' | 'int' | 'float' | 'string' | 'timestamp'} type
 * @property {boolean} nullable
 *
 * @typedef {object} Table
 * @property {string} name
 * @property {number} rows
 * @property {Column[]} columns
 * @property {'csv' | 'ndjson' | 'ndjson.gz' | 'txt' | 'parquet'} [format] The file's extension, `csv` by
 *   default. A `txt` file has the one column `line`, and no header.
 * @property {(random: Random) => (index: number) => unknown[]} rowMaker Cells are as they appear in
 *   a CSV file: already quoted, and `null` for an empty one.
 */

const CHUNK_CHARACTERS = 1 << 16;

/** Columns from `{ name: type }`, where a type that ends in `?` is nullable. */
export function columns(types) {
  return Object.entries(types).map(([name, type]) => ({
    name,
    type: type.replace('?', ''),
    nullable: type.endsWith('?'),
  }));
}

export function quoteIfNeeded(text) {
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function headerOf(columns) {
  return columns.map(({ name }) => name).join();
}

export function pathOf(table, folder) {
  return join(folder, `${table.name}-${table.rows}.${table.format ?? 'csv'}`);
}

/** Resolves to the table's path, after generating the file if it is missing. */
export async function ensureFile(table, folder) {
  const path = pathOf(table, folder);
  if (!existsSync(path)) {
    console.error(`generating ${path}`);
    await mkdir(folder, { recursive: true });
    // An interrupted run must not leave a short file that the next one takes for complete.
    await generate(table, `${path}.partial`, folder);
    await rename(`${path}.partial`, path);
  }
  return path;
}

async function generate(table, path, folder) {
  if (table.format === 'parquet') {
    const { copyToParquet } = await import('../engines/duckdb.js');
    return copyToParquet(
      await ensureFile({ ...table, format: 'csv' }, folder),
      table.columns,
      path,
    );
  }
  const packing = table.format?.endsWith('.gz') ? [createGzip({ level: 1 })] : [];
  return pipeline(chunksOf(table), ...packing, createWriteStream(path));
}

export function* rowsOf(table) {
  const makeRow = table.rowMaker(new Random(table.name));
  for (let index = 0; index < table.rows; index++) yield makeRow(index);
}

/** For cells that need no quotes in CSV, and are not null. */
function jsonLine(cells, columns) {
  const member = ({ name, type }, at) =>
    `"${name}":${type === 'string' ? JSON.stringify(cells[at]) : cells[at]}`;
  return `{${columns.map(member).join()}}`;
}

function* chunksOf(table) {
  const { format = 'csv', columns } = table;
  const lineOf = format.startsWith('ndjson') ? jsonLine : (cells) => cells.join();
  let chunk = format === 'csv' ? `${headerOf(columns)}\n` : '';
  for (const cells of rowsOf(table)) {
    chunk += `${lineOf(cells, columns)}\n`;
    if (chunk.length >= CHUNK_CHARACTERS) {
      yield chunk;
      chunk = '';
    }
  }
  yield chunk;
}
