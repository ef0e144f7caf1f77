import { checkOptions, oneOf } from '../options.js';
import {
  WRITE_OPTIONS,
  writeTo,
  type Start,
  type WriteOptions,
  type WriteResult,
} from '../run/file-output.js';
import { FileInput, SCHEMA_OPTIONS } from './input.js';

export function arrowSource(input: unknown, options: unknown): FileInput {
  const checked = checkOptions('arrow', options, SCHEMA_OPTIONS);
  return new FileInput('arrow', input, { arrow: null }, checked);
}

/** How Arrow IPC is written. */
export interface WriteArrowOptions extends WriteOptions {
  /** The file format, unless the destination is a path that ends in `.arrows`. */
  format?: 'file' | 'stream';
}

export async function writeArrow(
  to: unknown,
  options: unknown,
  start: Start,
): Promise<WriteResult> {
  const checked = checkOptions('writeArrow', options, {
    format: oneOf('file', 'stream'),
    ...WRITE_OPTIONS,
  });
  const isPath = typeof to === 'string' || to instanceof URL;
  const { format = isPath && /\.arrows$/i.test(String(to)) ? 'stream' : 'file' } = checked;
  return writeTo('writeArrow', to, { arrow: { format } }, checked, start);
}
