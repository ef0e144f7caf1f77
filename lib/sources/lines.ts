import * as check from '../options.js';
import { t, toFields } from '../schema.js';
import { FileInput, TEXT_OPTIONS, type TextOptions } from './input.js';

const Line = { line: t.string() };
const PlacedLine = { ...Line, offset: t.int() };

/** The schema of `db.lines`. */
export type Lines<HasOffset extends boolean = false> = [HasOffset] extends [true]
  ? typeof PlacedLine
  : typeof Line;

/** How lines are read. */
export interface LinesOptions<HasOffset extends boolean = boolean> extends Pick<
  TextOptions,
  'encoding'
> {
  /** Whether each row also has the byte `offset` at which its line starts. */
  offset?: HasOffset;
}

export function linesSource(input: unknown, options: unknown): FileInput {
  const { offset, encoding } = check.checkOptions('lines', options, {
    offset: check.boolean,
    encoding: TEXT_OPTIONS.encoding,
  });
  const schema = toFields(offset ? PlacedLine : Line, 'the schema of lines');
  return new FileInput('lines', input, { lines: null }, { schema, encoding });
}
