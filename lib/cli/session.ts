import { mkdtemp, rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { open, type Database, type OpenOptions } from '../index.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Wrappers such as `timeout` and `npx` deliver one signal twice, within this time. */
const ECHO_MS = 1000;

/** The process was told to stop. */
export class Interrupted extends Error {
  readonly signal: NodeJS.Signals;
  /** As a shell reports a death by this signal. */
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super(signal);
    this.signal = signal;
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** The options that bound a command's resources. */
export type Resources = OpenOptions & { tempDir?: string };

/** A database file, and how a command opens it. */
export interface DatabaseFile extends Pick<OpenOptions, 'create' | 'readOnly'> {
  path: string;
}

/** What a command works with. */
export interface Session {
  db: Database;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** A path in a private folder that is removed when the command ends. */
  scratchFile(name: string): Promise<string>;
}

type Work = (session: Session) => Promise<void>;

/** Runs a command on a temporary database. */
export async function inSession(flags: Resources, command: Work): Promise<void> {
  await run(await open(resourcesOf(flags)), flags, command);
}

/** Runs a command on a database file. */
export async function inDatabase(
  { path, ...access }: DatabaseFile,
  flags: Resources,
  command: Work,
): Promise<void> {
  await run(
    await open(path, { ...resourcesOf(flags), shared: flags.shared, ...access }),
    flags,
    command,
  );
}

function resourcesOf({ memory, threads, tempDir, maxSpill }: Resources): OpenOptions {
  return { memory, threads, tempDir, maxSpill };
}

/** Cleans up however the command ends. A later Ctrl-C kills the process. */
async function run(db: Database, { tempDir }: Resources, command: Work): Promise<void> {
  const controller = new AbortController();
  function stop(name: NodeJS.Signals): void {
    controller.abort(new Interrupted(name));
    setTimeout(() => process.off('SIGINT', stop), ECHO_MS).unref();
  }
  for (const name of STOP_SIGNALS) process.on(name, stop);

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
