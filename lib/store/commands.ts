import { ignore } from '../errors.js';
import { toError, type Command, type Engine, type Reply } from '../native.js';
import { now, timers } from '../run/pacing.js';
import { lockedError, type Turn } from './lane.js';

const FIRST_PAUSE_MS = 1;
const LONGEST_PAUSE_MS = 16;

/** Sends commands to the store's thread. The caller sees to it that only one writer is at work. */
export class Commands {
  readonly #engine: Engine;
  readonly #lockTimeout: number;
  /** Since when every try for the file's lock has found it with another process. */
  #blockedSince: number | undefined;

  constructor(engine: Engine, lockTimeout: number) {
    this.#engine = engine;
    this.#lockTimeout = lockTimeout;
  }

  async send<T = void>(command: Command, frames: Uint8Array[] = []): Promise<T> {
    const reply = JSON.parse(
      await this.#engine.command(JSON.stringify(command), frames),
    ) as Reply<T>;
    if ('error' in reply) throw toError(reply.error);
    return reply.ok;
  }

  /** Sends a command that takes the file's lock, again and again while another process has it. */
  async insist<T>(
    command: Command,
    frames: Uint8Array[],
    turn: Turn,
    signal?: AbortSignal,
  ): Promise<T> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const result = await this.send<T | false | null>(command, frames);
      if (result) {
        this.#blockedSince = undefined;
        return result;
      }
      this.#blockedSince ??= now();
      if (now() - Math.max(turn.since, this.#blockedSince) >= this.#lockTimeout) {
        throw lockedError("another process's write", this.#lockTimeout);
      }
      // The jitter keeps processes from trying in step.
      await new Promise((resolve) => timers.setTimeout(resolve, pause * (0.5 + Math.random())));
      signal?.throwIfAborted();
    }
  }

  /** Commits what `work` writes, or rolls it back if `work` fails. */
  async atomically<T>(work: () => Promise<T>, turn: Turn, signal?: AbortSignal): Promise<T> {
    await this.insist('begin', [], turn, signal);
    let result: T;
    try {
      result = await work();
    } catch (error) {
      await this.send('rollback').catch(ignore);
      throw error;
    }
    await this.send('commit');
    return result;
  }
}
