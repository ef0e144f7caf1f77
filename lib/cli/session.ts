import { mkdtemp, rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { open, type Database, type OpenOptions } from '../index.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The process was told to stop. */
export class Interrupted extends Error {
  /** As a shell reports a death by this signal. */
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super(signal);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** The options that bound a command's resources. */
export type Resources = OpenOptions & { tempDir?: string };

/** What a command works with. */
export interface Session {
  db: Database;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** A path in a private folder that is removed when the command ends. */
  scratchFile(name: string): Promise<string>;
}

/** Runs a command, and cleans up however it ends. A second Ctrl-C kills the process. */
export async function inSession(
  { memory, threads, tempDir, maxSpill }: Resources,
  command: (session: Session) => Promise<void>,
): Promise<void> {
  const db = await open({ memory, threads, tempDir, maxSpill });
  const controller = new AbortController();
  const stop = (name: NodeJS.Signals) => controller.abort(new Interrupted(name));
  for (const name of STOP_SIGNALS) process.once(name, stop);

  let folder: string | undefined;
  async function scratchFile(name: string): Promise<string> {
    folder ??= await mkdtemp(join(tempDir ?? tmpdir(), 'spillway-'));
    return join(folder, name);
  }

  try {
    await command({ db, signal: controller.signal, scratchFile });
  } catch (error) {
    controller.signal.throwIfAborted();
    throw error;
  } finally {
    await db.close();
    if (folder) await rm(folder, { recursive: true, force: true });
    for (const name of STOP_SIGNALS) process.off(name, stop);
  }
}
