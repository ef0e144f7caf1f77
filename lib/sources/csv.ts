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
  /** One ASCII character. By default, it is found from the first rows. */
  delimiter?: string;
  /** Whether the first row holds names, as by default. If not, a schema binds by position. */
  header?: boolean;
  /** Lines to pass over before the first row. By default, those of a title above the header. */
  skip?: number;
  /** Whether spaces around a cell are dropped from text. By default, if the header has them. */
  trim?: boolean;
  /** Whether a row of only delimiters is skipped. By default, unless it is a row of the schema. */
  skipEmptyRows?: boolean;
  /** Unquoted cells that mean null in any column. By default, `NA` and the like do, but not in text. */
  nulls?: readonly string[];
  /** The decimal mark. By default, each column's cells tell. */
  decimal?: '.' | ',';
  /** The order of a date's parts, as in `'DD/MM/YYYY'`. By default, each column's cells tell. */
  dateFormat?: string;
  /** The IANA zone of the times that have no offset, UTC by default. */
  timeZone?: string;
  /** @internal The places in the schema of the columns that its last fields read a second time. */
  twins?: number[];
}

export function csvSource(input: unknown, options: unknown): FileInput {
  const checked = check.checkOptions('csv', options, {
    ...SCHEMA_OPTIONS,
    delimiter: check.delimiter,
    header: check.boolean,
    skip: check.integer(),
    trim: check.boolean,
    skipEmptyRows: check.boolean,
    nulls: check.listOf(check.string),
    decimal: check.oneOf('.', ','),
    dateFormat: check.string,
    timeZone: check.string,
    twins: check.listOf(check.integer()),
    ...TEXT_OPTIONS,
  });
  const { schema, onBadRow, encoding, header = true, ...layout } = checked;
  const csv = { header, ...layout };
  return new FileInput('csv', input, { csv }, { schema, onBadRow, encoding });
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
  /** Whether text that begins like a formula gets an apostrophe, so that it stays text. */
  spreadsheet?: boolean;
  /** With `spreadsheet`, whether text that is a negative number, like `'-5'`, is left as it is. */
  numericText?: boolean;
  /** Whether the file starts with a byte-order mark, by which Excel knows UTF-8. */
  byteOrderMark?: boolean;
}

export async function writeCsv(to: unknown, options: unknown, start: Start): Promise<WriteResult> {
  const checked = check.checkOptions('writeCsv', options, {
    delimiter: check.delimiter,
    header: check.boolean,
    names: check.listOf(check.string),
    null: check.string,
    spreadsheet: check.boolean,
    numericText: check.boolean,
    byteOrderMark: check.boolean,
    ...TEXT_WRITE_OPTIONS,
  });
  const { delimiter = ',', header = true, names, null: nullText = '' } = checked;
  const { spreadsheet, numericText, byteOrderMark } = checked;
  const csv = { delimiter, header, names, null: nullText, spreadsheet, numericText, byteOrderMark };
  return writeTo('writeCsv', to, { csv }, checked, start);
}
