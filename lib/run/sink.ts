import type { Writable } from 'node:stream';
import { ignore, SpillwayError } from '../errors.js';
import type { Run } from './run.js';

/** A Node or web stream, as a run needs it. */
export interface Sink {
  /** Rejects if the stream fails or closes before `finish`. */
  broken: Promise<unknown>;
  /** Resolves when the stream is ready for more. */
  write(chunk: Uint8Array): Promise<void>;
  finish(): Promise<unknown>;
  destroy(reason: unknown): void;
}

/** Copies a run's output to a sink. The failure of either ends the other. */
export async function pour(start: () => Run, sink: Sink): Promise<Run> {
  sink.broken.catch(ignore);
  try {
    const run = start();
    const interrupted = new Promise((_, reject) => (run.onInterrupt = reject));
    await run.closeAfter(Promise.race([sink.broken, interrupted, copy(run, sink)]));
    return run;
  } catch (error) {
    sink.destroy(error);
    throw error;
  }
}

async function copy(run: Run, sink: Sink): Promise<void> {
  // A stream may keep its chunks, and the run reuses its buffers.
  for (let text; (text = await run.read());) await sink.write(Buffer.from(text));
  await sink.finish();
}

function closedEarly(): SpillwayError {
  return new SpillwayError('IO', 'the destination closed before all the rows were written');
}

const CLOSED_CODES = new Set<unknown>([
  'ERR_STREAM_PREMATURE_CLOSE',
  'ERR_STREAM_DESTROYED',
  'ERR_STREAM_WRITE_AFTER_END',
]);

/** `explain` turns the stream's error into the one to report. */
export function nodeSink(
  stream: NodeJS.WritableStream,
  end: boolean,
  explain = (error: Error) => error,
): Sink {
  const { finished } = process.getBuiltinModule('node:stream');
  // As with `pipe`, the process's own streams stay open.
  const isStandard = 'fd' in stream && (stream === process.stdout || stream === process.stderr);
  const toFailure = (error: NodeJS.ErrnoException) =>
    CLOSED_CODES.has(error.code) ? closedEarly() : explain(error);

  let isEnding = false;
  let stopWatching = ignore;
  const closed = new Promise<void>((resolve, reject) => {
    stopWatching = finished(stream, { readable: false }, (error) => {
      if (error) reject(toFailure(error));
      else if (isEnding) resolve();
      else reject(closedEarly());
    });
  });
  return {
    broken: closed,
    write: (chunk) =>
      new Promise((resolve, reject) => {
        stream.write(chunk, (error) => (error ? reject(toFailure(error)) : resolve()));
      }),
    async finish() {
      if (end && !isStandard) {
        isEnding = true;
        stream.end();
        await closed;
      }
      stopWatching();
    },
    destroy(reason) {
      // The watcher stays, to take the `error` event that follows.
      if (!isStandard) (stream as Partial<Writable>).destroy?.(reason as Error);
    },
  };
}

export function webSink(stream: WritableStream<Uint8Array>, end: boolean): Sink {
  const writer = stream.getWriter();
  let isEnding = false;
  return {
    broken: writer.closed.then(
      () => (isEnding ? undefined : Promise.reject(closedEarly())),
      (error: unknown) => (isEnding && !end ? undefined : Promise.reject(error ?? closedEarly())),
    ),
    write: (chunk) => writer.write(chunk),
    async finish() {
      isEnding = true;
      if (end) await writer.close();
      writer.releaseLock();
    },
    destroy: (reason) => void writer.abort(reason).catch(ignore),
  };
}
