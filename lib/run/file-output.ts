import { ioError } from '../errors.js';
import * as check from '../options.js';
import type { Compression, Output, Style } from '../plan.js';
import { RUN_OPTIONS, type Run, type RunOptions } from './run.js';
import { nodeSink, pour, webSink, type Sink } from './sink.js';

/** A path, a file URL, or a Node or web stream. */
export type Destination = string | URL | NodeJS.WritableStream | WritableStream<Uint8Array>;

/** The options of every writer. */
export interface WriteOptions extends RunOptions {
  /** Whether a stream is ended on success, as by default. */
  end?: boolean;
}

/** The options of a writer of text. */
export interface TextWriteOptions extends WriteOptions {
  /** By default, a path that ends in `.gz` or `.zst` is compressed, and nothing else is. */
  compression?: Compression | 'none';
}

export const WRITE_OPTIONS = { end: check.boolean, ...RUN_OPTIONS };
export const TEXT_WRITE_OPTIONS = {
  compression: check.oneOf('gzip', 'zstd', 'none'),
  ...WRITE_OPTIONS,
};

/** What a write did. */
export interface WriteResult {
  rows: number;
  /** Input rows that were left out through `onBadRow`. */
  rejected: number;
}

export type Start = (output: Output, options: RunOptions) => Run;

export async function writeTo(
  caller: string,
  to: unknown,
  style: Style,
  options: TextWriteOptions,
  start: Start,
): Promise<WriteResult> {
  const { signal, onProgress, end = true, compression: asked = compressionOf(to) } = options;
  const compression = asked === 'none' ? null : asked;
  if (compression && !('csv' in style || 'ndjson' in style)) {
    throw new TypeError(
      `${caller} cannot write ${String(to)}: only CSV and NDJSON are packed whole`,
    );
  }
  const startWriting = (path: string | null) =>
    start({ file: { path, compression, style } }, { signal, onProgress });

  const target = resolveDestination(`the destination of ${caller}`, to, end);
  const run = await (typeof target === 'string'
    ? awaitFile(startWriting(target))
    : pour(() => startWriting(null), target));
  return { rows: run.rows, rejected: run.progress().rowsRejected };
}

function compressionOf(to: unknown): Compression | 'none' {
  const name = typeof to === 'string' || to instanceof URL ? String(to).toLowerCase() : '';
  if (name.endsWith('.gz')) return 'gzip';
  return name.endsWith('.zst') ? 'zstd' : 'none';
}

/** A cancellation that comes after the file is in place is too late to count. */
async function awaitFile(run: Run): Promise<Run> {
  const outcome = run.read().catch((error: unknown) => {
    if (!(run.isDone && run.interruption)) throw error;
  });
  await run.closeAfter(outcome);
  return run;
}

/** The path of a file for the engine to write, or else a sink for its bytes. */
function resolveDestination(name: string, to: unknown, end: boolean): string | Sink {
  if (check.hasMethod(to, 'getWriter')) return webSink(to as WritableStream<Uint8Array>, end);
  if (check.hasMethod(to, 'write') && check.hasMethod(to, 'on')) {
    return nodeSink(to as NodeJS.WritableStream, end);
  }
  if (typeof to !== 'string' && !(to instanceof URL)) {
    throw check.wrongType(name, 'a path or a writable stream', to);
  }
  const path = check.path(to, name);
  if (String(to).endsWith('/')) throw ioError('write', String(to), 'it names a folder');
  const stream = streamAt(path);
  return stream ? nodeSink(stream, true, (error) => ioError('write', path, error)) : path;
}

/** The engine renames a finished file into place, which would replace a device or a pipe. */
function streamAt(path: string): NodeJS.WritableStream | undefined {
  if (path === '/dev/stdout') return process.stdout;
  if (path === '/dev/stderr') return process.stderr;
  const { createWriteStream, statSync } = process.getBuiltinModule('node:fs');
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    const isDescriptor = /^\/(?:dev|proc\/self)\/fd\//.test(path);
    if (!stats || stats.isDirectory() || (stats.isFile() && !isDescriptor)) return undefined;
  } catch (error) {
    throw ioError('write', path, error);
  }
  return createWriteStream(path, { flags: 'a' });
}
