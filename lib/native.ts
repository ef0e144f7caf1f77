// The addon's surface. Structured values cross as JSON, and rows as frames.

import { createRequire } from 'node:module';
import { SpillwayError, type ErrorCode, type Place } from './errors.js';
import type { Field, Survey } from './plan.js';

const require = createRequire(import.meta.url);

interface Addon {
  /** Checks a plan without I/O, and gives a {@link Description}. */
  describe(plan: string): string;
  Engine: new (options: string) => Engine;
}

export interface Engine {
  stats(): string;
  /** Every failure comes as an event. */
  start(request: string): Job;
  close(): Promise<void>;
}

export interface Job {
  /** The next {@link JobEvent}. One call at a time; `buffer` is the engine's until it settles. */
  next(buffer: Uint8Array): Promise<string>;
  /** Answers an `input` event. The frame is the engine's until that inlet's next one. */
  supply(inlet: number, frame: Uint8Array | null): void;
  cancel(): void;
  progress(): string;
}

export interface NativeError extends Place {
  code: ErrorCode | 'TYPE' | 'RANGE';
  message: string;
}

/** `columns` is null while some source has yet to be inferred. */
export type Description = { columns: Field[] | null } | { error: NativeError };

/** `done` and `error` come last, after the job has released all it held, and then repeat. */
export type JobEvent =
  | { schema: Field[] }
  | { survey: Survey }
  | { input: number }
  | { output: number }
  | { grow: number }
  | { done: { rows: number } }
  | { error: NativeError };

let loaded: Addon | undefined;

export function addon(): Addon {
  return (loaded ??= require('../native/binding.cjs') as Addon);
}

export function toError({ code, message, ...place }: NativeError): Error {
  if (code === 'TYPE') return new TypeError(message);
  if (code === 'RANGE') return new RangeError(message);
  return new SpillwayError(code, message, place);
}
