import { toError, type Events, type JobEvent } from '../native.js';
import { now } from './pacing.js';

const BUFFER_BYTES = 512 * 1024;
const NO_BUFFER = Buffer.alloc(0);

/** The events that a channel leaves to its owner. */
export type Notice = Exclude<
  JobEvent,
  { output: unknown } | { grow: unknown } | { lock: unknown } | { error: unknown }
>;

/** Turns the events of a job, or of one of its taps, into outputs. */
export class Channel {
  /** When the engine last had something to say, or null while it is being asked. */
  answeredAt: number | null = null;

  readonly #events: Events;
  readonly #hear: (notice: Notice) => void;
  /** The engine fills one while the reader has the other. */
  readonly #buffers = [NO_BUFFER, NO_BUFFER];
  #outputs = 0;

  constructor(events: Events, hear: (notice: Notice) => void) {
    this.#events = events;
    this.#hear = hear;
  }

  /** The next output, which is valid until the call after next, or null at the end. */
  async read(): Promise<Uint8Array | null> {
    const slot = this.#outputs % 2;
    // A small result gets by on a buffer of its own size; a long one is worth larger ones.
    let buffer = this.#reserve(slot, this.#outputs++ < 2 ? 0 : BUFFER_BYTES);
    for (;;) {
      this.answeredAt = null;
      const event = JSON.parse(await this.#events.next(buffer)) as JobEvent;
      this.answeredAt = now();
      if ('lock' in event) return NO_BUFFER;
      if ('output' in event) return buffer.subarray(0, event.output);
      if ('error' in event) throw toError(event.error);
      if ('grow' in event) buffer = this.#reserve(slot, event.grow);
      else this.#hear(event);
      if ('done' in event) return null;
    }
  }

  #reserve(slot: number, bytes: number): Buffer {
    if (this.#buffers[slot]!.length < bytes) this.#buffers[slot] = Buffer.allocUnsafeSlow(bytes);
    return this.#buffers[slot]!;
  }
}
