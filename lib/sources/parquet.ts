import { checkOptions } from '../options.js';
import { WRITE_OPTIONS, writeTo, type Start, type WriteResult } from '../run/file-output.js';
import { FileInput, SCHEMA_OPTIONS } from './input.js';

export function parquetSource(input: unknown, options: unknown): FileInput {
  const checked = checkOptions('parquet', options, SCHEMA_OPTIONS);
  return new FileInput('parquet', input, { parquet: null }, checked);
}

export async function writeParquet(
  to: unknown,
  options: unknown,
  start: Start,
): Promise<WriteResult> {
  const checked = checkOptions('writeParquet', options, WRITE_OPTIONS);
  return writeTo('writeParquet', to, { parquet: null }, checked, start);
}
