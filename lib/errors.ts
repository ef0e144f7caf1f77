/** Why a {@link SpillwayError} was thrown. */
export type ErrorCode =
  | 'BAD_INPUT'
  | 'SCHEMA_MISMATCH'
  | 'DUPLICATE_KEY'
  | 'OVERFLOW'
  | 'LIMIT'
  | 'LOCKED'
  | 'READ_ONLY'
  | 'CORRUPT'
  | 'IO'
  | 'CLOSED'
  | 'INTERNAL';

/** Where in the input a fault lies. */
export interface Place {
  file?: string;
  line?: number;
  row?: number;
  column?: string;
}

/** Any failure but wrong use, which is a `TypeError` or a `RangeError`. */
export class SpillwayError extends Error {
  static {
    this.prototype.name = 'SpillwayError';
  }

  readonly code: ErrorCode;
  declare readonly file?: string;
  /** The line of `file`, from 1. */
  declare readonly line?: number;
  /** The position in a source of objects, from 1. */
  declare readonly row?: number;
  declare readonly column?: string;

  constructor(code: ErrorCode, message: string, details: Place & ErrorOptions = {}) {
    const { cause: _, ...place } = details;
    super(message, details);
    this.code = code;
    Object.assign(this, place);
  }
}

/** Reports a failed system call on `file`. */
export function ioError(action: string, file: string, cause: unknown): SpillwayError {
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new SpillwayError('IO', `cannot ${action} ${file}: ${reason}`, { file, cause });
}

export function closedError(what = 'the database'): SpillwayError {
  return new SpillwayError('CLOSED', `${what} is closed`);
}

/** Refuses a plan that is too large for the engine to walk safely. */
export function checkLimit(what: string, actual: number, most: number): void {
  if (actual > most) throw new SpillwayError('LIMIT', `too many ${what}: the most is ${most}`);
}

const SHOWN_CHARACTERS = 40;

/** A short description of a value, for an error message. It runs none of the value's own code. */
export function show(value: unknown): string {
  switch (typeof value) {
    case 'string': {
      const ellipsis = value.length > SHOWN_CHARACTERS ? '…' : '';
      return JSON.stringify(value.slice(0, SHOWN_CHARACTERS) + ellipsis);
    }
    case 'bigint':
      return `${value}n`;
    case 'function':
      return 'a function';
    case 'object':
      return value === null ? 'null' : showObject(value);
    default:
      return String(value);
  }
}

function showObject(value: object): string {
  if (Array.isArray(value)) return 'an array';
  if (value instanceof Map) return 'a Map';
  if (value instanceof Promise) return 'a promise';
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'an invalid Date' : 'a Date';
  return 'an object';
}

/** Whether JavaScript could write a property of this name with no quotes. */
export function isIdentifier(name: string): boolean {
  return /^[a-z_]\w*$/i.test(name);
}

/** For a rejection that is reported by another route. */
export function ignore(): void {}
