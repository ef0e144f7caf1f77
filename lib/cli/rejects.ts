// The rows that `--bad-rows skip` and `--rejects` leave out.

import { appendFileSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { dirname } from 'node:path';
import { t, type BadRow } from '../index.js';
import type { AnyQuery } from './files.js';
import type { FileFlags } from './flags.js';
import { formatByName } from './formats.js';
import { complain } from './messages.js';
import { delimiterByName, Output } from './output.js';
import { counted } from './progress.js';
import type { Session } from './session.js';

const Reject = {
  file: t.string(),
  line: t.int(),
  column: t.string().nullable(),
  message: t.string(),
  text: t.string(),
};

const HELD_CHARACTERS = 1 << 16;

/** Counts bad rows. For `--rejects`, it holds them in a scratch file until the command succeeds. */
export class Rejects {
  readonly #session: Session;
  readonly #flags: FileFlags;
  readonly #scratch: string | undefined;
  #count = 0;
  #held = '';
  #isSaved = false;

  private constructor(session: Session, flags: FileFlags, scratch: string | undefined) {
    this.#session = session;
    this.#flags = flags;
    this.#scratch = scratch;
  }

  /** With none, a bad row fails the command. */
  static async open(session: Session, flags: FileFlags): Promise<Rejects | undefined> {
    if (flags.rejects === undefined) {
      return flags.badRows === 'skip' ? new Rejects(session, flags, undefined) : undefined;
    }
    // A mistake in its name should not wait for the end of the work.
    outputOf(flags);
    await access(dirname(flags.rejects), constants.W_OK);
    return new Rejects(session, flags, await session.scratchFile('rejects.ndjson'));
  }

  add(row: BadRow): void {
    if (this.#isSaved) return;
    this.#count++;
    if (!this.#scratch) return;
    this.#held += `${JSON.stringify(row)}\n`;
    if (this.#held.length > HELD_CHARACTERS) this.#flush(this.#scratch);
  }

  /** Writes the reject file, once. Rows that are added later are taken for repeats. */
  async save(): Promise<void> {
    if (!this.#scratch || this.#isSaved) return;
    this.#isSaved = true;
    this.#flush(this.#scratch);
    const { db, signal } = this.#session;
    const rows = db.ndjson(this.#scratch, { schema: Reject }) as unknown as AnyQuery;
    await outputOf(this.#flags).write({ rows }, { signal });
  }

  /** Saves them, and says how many rows were left out. */
  async report(): Promise<void> {
    const { rejects: output = '', quiet } = this.#flags;
    await this.save();
    if (this.#count === 0 || quiet) return;
    complain(`left out ${counted(this.#count, 'bad row')}${output && `; see ${output}`}`);
  }

  #flush(scratch: string): void {
    appendFileSync(scratch, this.#held);
    this.#held = '';
  }
}

function outputOf({ rejects: output = '', spreadsheet }: FileFlags): Output {
  const isCsv = (formatByName(output) ?? 'csv') === 'csv';
  const flags = { output, header: true, spreadsheet: isCsv && spreadsheet };
  return new Output(flags, { format: 'csv', delimiter: delimiterByName(output) });
}
