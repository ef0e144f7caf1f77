import { SpillwayError } from '../errors.js';
import type { Events } from '../native.js';
import type { Field } from '../plan.js';
import { Channel, type Notice } from './channel.js';
import type { FrameSource } from './results.js';

/** What a tap tells its run. */
interface Owner {
  /** An inlet that the step's input comes from is to answer. */
  onNotice(notice: Notice): void;
  onOutput(): void;
  /** The job needs no more of the step. Only the job's own last event says whether it failed. */
  onCutOff(): void;
}

/** The rows that flow into a JavaScript step. */
export class Tap implements FrameSource {
  fields: Field[] = [];
  /** Whether the step is waiting for the engine. */
  isWaiting = false;
  /** Why the input broke off. */
  failure: { error: unknown } | undefined;
  readonly interruption = undefined;

  readonly #channel: Channel;
  readonly #owner: Owner;

  constructor(events: Events, owner: Owner) {
    this.#owner = owner;
    this.#channel = new Channel(events, (notice) => {
      if ('schema' in notice) this.fields = notice.schema;
      else if (!('done' in notice)) owner.onNotice(notice);
    });
  }

  /** It rejects if the input is cut off, so that no step takes a part of it for the whole. */
  async read(): Promise<Uint8Array | null> {
    this.isWaiting = true;
    try {
      const output = await this.#channel.read();
      this.#owner.onOutput();
      return output;
    } catch (error) {
      this.failure = { error };
      if (error instanceof SpillwayError && error.code === 'CLOSED') this.#owner.onCutOff();
      throw error;
    } finally {
      this.isWaiting = false;
    }
  }

  /** There is nothing to do, as the engine stops the input when the step ends. */
  async close(): Promise<void> {}

  fail(error: unknown): Promise<never> {
    return Promise.reject(error);
  }
}
