import * as check from '../options.js';
import {
  TEXT_WRITE_OPTIONS,
  writeTo,
  type Start,
  type TextWriteOptions,
  type WriteResult,
} from '../run/file-output.js';
import type { Schema } from '../schema.js';
import {
  FileInput,
  SCHEMA_OPTIONS,
  TEXT_OPTIONS,
  type SchemaOptions,
  type TextOptions,
} from './input.js';

/** How NDJSON is read. */
export interface NdjsonOptions<S extends Schema = Schema> extends SchemaOptions<S>, TextOptions {}

/** How NDJSON is written. */
export type WriteNdjsonOptions = TextWriteOptions;

export function ndjsonSource(input: unknown, options: unknown): FileInput {
  const checked = check.checkOptions('ndjson', options, { ...SCHEMA_OPTIONS, ...TEXT_OPTIONS });
  return new FileInput('ndjson', input, { ndjson: null }, checked);
}

export async function writeNdjson(
  to: unknown,
  options: unknown,
  start: Start,
): Promise<WriteResult> {
  const checked = check.checkOptions('writeNdjson', options, TEXT_WRITE_OPTIONS);
  return writeTo('writeNdjson', to, { ndjson: null }, checked, start);
}
