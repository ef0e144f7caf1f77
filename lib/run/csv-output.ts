import { ioError } from '../errors.js';
import * as check from '../options.js';
import type { Output } from '../plan.js';
import { RUN_OPTIONS, type Run, type RunOptions } from './run.js';
import { nodeSink, pour, webSink, type Sink } from './sink.js';

/** A path, a file URL, or a Node or web stream. */
export type Destination = string | URL | NodeJS.WritableStream | WritableStream<Uint8Array>;

/** How CSV is written. */
export interface WriteCsvOptions extends RunOptions {
  /** One ASCII character, a comma by default. */
  delimiter?: string;
  /** Whether the first row holds the column names, as by default. */
  header?: boolean;
  /** What the header holds instead of the column names. These may be blank or repeated. */
  names?: readonly string[];
  /** The text of a null, empty by default. */
  null?: string;
  /** Whether a stream is ended on success, as by default. */
  end?: boolean;
}

/** What a write did. */
export interface WriteResult {
  rows: number;
  /** Input rows that were skipped. Always 0, since a bad row fails the query. */
  rejected: number;
}

export async function writeCsv(
  to: unknown,
  options: unknown,
  start: (output: Output, options: RunOptions) => Run,
): Promise<WriteResult> {
  const {
    signal,
    onProgress,
    end = true,
    ...format
  } = check.checkOptions('writeCsv', options, {
    delimiter: check.delimiter,
    header: check.boolean,
    names: check.listOf(check.string),
    null: check.string,
    end: check.boolean,
    ...RUN_OPTIONS,
  });
  const startWriting = (path: string | null) =>
    start(
      { csv: { path, delimiter: ',', header: true, null: '', ...format } },
      { signal, onProgress },
    );

  const target = resolveDestination(to, end);
  const { rows } = await (typeof target === 'string'
    ? awaitFile(startWriting(target))
    : pour(() => startWriting(null), target));
  return { rows, rejected: 0 };
}

/** A cancellation that comes after the file is in place is too late to count. */
async function awaitFile(run: Run): Promise<Run> {
  const outcome = run.read().catch((error: unknown) => {
    if (!(run.isDone && run.interruption)) throw error;
  });
  await run.closeAfter(outcome);
  return run;
}

/** The path of a file for the engine to write, or else a sink for its text. */
function resolveDestination(to: unknown, end: boolean): string | Sink {
  if (check.hasMethod(to, 'getWriter')) return webSink(to as WritableStream<Uint8Array>, end);
  if (check.hasMethod(to, 'write') && check.hasMethod(to, 'on')) {
    return nodeSink(to as NodeJS.WritableStream, end);
  }
  if (typeof to !== 'string' && !(to instanceof URL)) {
    throw check.wrongType('the destination of writeCsv', 'a path or a writable stream', to);
  }
  const path = check.path(to, 'the destination of writeCsv');
  if (String(to).endsWith('/')) throw ioError('write', String(to), 'it names a folder');
  if (/\.(?:gz|zst)$/i.test(path)) {
    throw new TypeError(`cannot write ${path}: compressed output is not supported yet`);
  }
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
