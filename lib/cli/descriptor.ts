// Reads a descriptor into one buffer. A stream would allocate a buffer for each chunk, and that
// garbage alone takes more memory than a small budget.

import { once } from 'node:events';
import { fstatSync, read } from 'node:fs';
import { Socket } from 'node:net';
import { isatty, ReadStream } from 'node:tty';
import { promisify } from 'node:util';

const BUFFER_BYTES = 256 * 1024;

/** Each chunk is valid until the next is asked for. An abort also ends the wait for one. */
export function chunksOf(fd: number, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const stats = fstatSync(fd);
  const mayPause = stats.isFIFO() || stats.isSocket() || isatty(fd);
  return (mayPause ? poll : readThrough)(fd, Buffer.allocUnsafeSlow(BUFFER_BYTES), signal);
}

async function* readThrough(fd: number, buffer: Buffer, signal: AbortSignal) {
  for (;;) {
    signal.throwIfAborted();
    const { bytesRead } = await promisify(read)(fd, buffer, 0, buffer.length, null);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}

async function* poll(fd: number, buffer: Buffer, signal: AbortSignal) {
  // Returning false pauses the socket.
  const callback = (length: number): boolean => (socket.emit('filled', length), false);
  const options = { fd, readable: true, writable: false, signal, onread: { buffer, callback } };
  const socket = isatty(fd) ? new ReadStream(fd, options) : new Socket(options);
  socket.on('end', () => socket.emit('filled', 0)).on('error', () => {});
  while (!socket.readableEnded) {
    const [length] = (await once(socket.resume(), 'filled', { signal })) as [number];
    if (length > 0) yield buffer.subarray(0, length);
  }
}
