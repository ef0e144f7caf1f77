import { show, SpillwayError } from '../errors.js';
import type { FrameValue } from '../native.js';
import type { Field, ScalarSpec } from '../plan.js';
import { Misfit } from '../values/misfit.js';
import { isComposite, textWriter } from '../values/wire.js';
import { compiler, quote, storageOf } from './layout.js';
import { ruleFor, type Rule } from './rules.js';

/**
 * - `loose`: an object, whose other properties are ignored
 * - `exact`: an object with no other properties
 * - `bare`: the value of the only column
 */
export type RowShape = 'loose' | 'exact' | 'bare';

/** The values of rows, one row after another. */
export type Cells = (FrameValue | null)[];

/**
 * Checks a row, and copies its values to `cells` from `at` on. Gives the length of its text and
 * bytes. `position` is the row's number in an error.
 */
type Capture = (row: unknown, cells: Cells, at: number, position: number) => number;

/**
 * Counts the strings in some rows, only to bring them into the processor's cache. In so short a
 * loop their misses overlap, where a capture would wait for each.
 */
type Prefetch = (rows: readonly unknown[], from: number, count: number) => number;

/** How the user's rows become the values of a frame. */
export class RowFormat {
  /** The columns of a frame: those whose values are given beside each row, then the row's own. */
  readonly fields: Field[];
  readonly capture: Capture;
  readonly #own: Field[];

  constructor(own: Field[], shape: RowShape, given: Field[] = []) {
    this.fields = [...given, ...own];
    this.#own = own;
    const rules = own.map(({ type }) => (isComposite(type) ? textWriter(type) : ruleFor(type)));
    const names = own.map(({ name }) => name);
    const known = new Set(names);
    this.capture = captureFor({ fields: own, shape })(rules, names, {
      notARow: (position, row) => badRow(position, `expected an object, found ${show(row)}`),
      misfit: (position, c, value) =>
        badCell(position, names[c]!, Misfit.of((rules[c] as Rule).expected, value)),
      rethrown: (position, c, thrown) =>
        thrown instanceof Misfit ? badCell(position, names[c]!, thrown) : thrown,
      checkProperty(position, row, name) {
        if (known.has(name) || !Object.hasOwn(row, name) || row[name] === undefined) return;
        throw badCell(position, name, new Misfit('there is no such column'));
      },
    });
  }

  get prefetch(): Prefetch {
    return prefetchFor(this.#own);
  }
}

function badRow(row: number, fault: string): SpillwayError {
  return new SpillwayError('BAD_INPUT', `row ${row}: ${fault}`, { row });
}

function badCell(row: number, column: string, misfit: Misfit): SpillwayError {
  const message = misfit.messageAt(`row ${row}, column ${show(column)}`);
  return new SpillwayError(misfit.code, message, { row, column });
}

/** What compiled code calls when a row is out of the ordinary. */
interface SlowPaths {
  notARow(position: number, row: unknown): Error;
  misfit(position: number, column: number, value: unknown): Error;
  rethrown(position: number, column: number, thrown: unknown): unknown;
  checkProperty(position: number, row: Record<string, unknown>, name: string): void;
}

const OBJECT_CHECK = `
  if (typeof row !== 'object' || row === null || row instanceof Promise) {
    throw notARow(position, row);
  }`;

// Most rows have their properties in the schema's order, which spares them a look-up.
const PROPERTY_CHECK = `
  let next = 0;
  for (const name in row) {
    if (name === names[next] || name === names[++next]) next++;
    else checkProperty(position, row, name);
  }`;

const captureFor = compiler<
  { fields: Field[]; shape: RowShape },
  (
    rules: (Rule | ReturnType<typeof textWriter>)[],
    names: string[],
    slowPaths: SlowPaths,
  ) => Capture
>(
  ({ fields, shape }) => `(rules, names, { notARow, misfit, rethrown, checkProperty }) => {
    ${fields.map(ruleCode).join('\n')}
    return (row, cells, at, position) => {
      ${shape === 'bare' ? '' : OBJECT_CHECK}
      ${shape === 'exact' ? PROPERTY_CHECK : ''}
      let length = 0;
      ${fields.map((field, c) => cellCode(field, c, shape)).join('\n')}
      return length;
    };
  }`,
);

// A class's rows are passed over, since its getters may be costly.
const prefetchFor = compiler<Field[], Prefetch>((fields) => {
  const texts = fields.filter(({ type }) => type.kind === 'string');
  return `(rows, from, count) => {
    let strings = 0;
    for (let i = from; i < Math.min(from + count, rows.length); i++) {
      const row = rows[i];
      if (row?.constructor !== Object) break;
      ${texts.map(({ name }) => `if (typeof row[${quote(name)}] === 'string') strings++;`).join('\n')}
    }
    return strings;
  }`;
});

function ruleCode({ type }: Field, c: number): string {
  const names = isComposite(type) ? `write${c}` : `{ fits: fits${c}, convert: convert${c} }`;
  return `const ${names} = rules[${c}];`;
}

function cellCode({ name, type, nullable }: Field, c: number, shape: RowShape): string {
  // A class's getters are values, but what every object inherits is not.
  const guard = name in Object.prototype ? `!Object.hasOwn(row, ${quote(name)}) ? undefined :` : '';
  return `const value${c} = ${shape === 'bare' ? 'row' : `${guard} row[${quote(name)}]`};
    ${nullable ? `if (value${c} == null) cells[at + ${c}] = null; else` : ''} {
      ${isComposite(type) ? compositeCode(c) : scalarCode(type, c)}
    }`;
}

function scalarCode(type: ScalarSpec, c: number): string {
  const hasLength = ['text', 'bytes'].includes(storageOf(type));
  return `if (!fits${c}(value${c})) throw misfit(position, ${c}, value${c});
    ${hasLength ? `length += value${c}.length;` : ''}
    cells[at + ${c}] = ${ruleFor(type).convert ? `convert${c}(value${c})` : `value${c}`};`;
}

function compositeCode(c: number): string {
  return `try {
      length += (cells[at + ${c}] = write${c}(value${c})).length;
    } catch (thrown) {
      throw rethrown(position, ${c}, thrown);
    }`;
}
