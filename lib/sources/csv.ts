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

/** How a CSV file is laid out. */
export interface CsvOptions<S extends Schema = Schema> extends SchemaOptions<S>, TextOptions {
  /** One ASCII character. By default, it is found from the first row. */
  delimiter?: string;
  /** Whether the first row holds names, as by default. If not, a schema binds by position. */
  header?: boolean;
  /** Lines to pass over before the first row. */
  skip?: number;
  /** Unquoted cells that mean null, besides the empty one. */
  nulls?: readonly string[];
}

export function csvSource(input: unknown, options: unknown): FileInput {
  const checked = check.checkOptions('csv', options, {
    ...SCHEMA_OPTIONS,
    delimiter: check.delimiter,
    header: check.boolean,
    skip: check.integer(),
    nulls: check.listOf(check.string),
    ...TEXT_OPTIONS,
  });
  const { delimiter = null, header = true, skip = 0, nulls = [] } = checked;
  return new FileInput('csv', input, { csv: { delimiter, header, skip, nulls } }, checked);
}

/** How CSV is written. */
export interface WriteCsvOptions extends TextWriteOptions {
  /** One ASCII character, a comma by default. */
  delimiter?: string;
  /** Whether the first row holds the column names, as by default. */
  header?: boolean;
  /** What the header holds instead of the column names. These may be blank or repeated. */
  names?: readonly string[];
  /** The text of a null, empty by default. */
  null?: string;
}

export async function writeCsv(to: unknown, options: unknown, start: Start): Promise<WriteResult> {
  const checked = check.checkOptions('writeCsv', options, {
    delimiter: check.delimiter,
    header: check.boolean,
    names: check.listOf(check.string),
    null: check.string,
    ...TEXT_WRITE_OPTIONS,
  });
  const { delimiter = ',', header = true, names, null: nullText = '' } = checked;
  const csv = { delimiter, header, names, null: nullText };
  return writeTo('writeCsv', to, { csv }, checked, start);
}
