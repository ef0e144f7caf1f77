import { nextTurn, Pace } from './pacing.js';
import type { Feeder, Supply } from './run.js';

/** A row that could not be read. */
export interface BadRow {
  file: string;
  /** Where the fault is, from 1. */
  line: number;
  /** The column at fault, unless the row's structure is. */
  column: string | undefined;
  message: string;
  /** The row as it is written, without its line end. */
  text: string;
}

/** Hands one run's bad rows to the user's function. */
export class Rejects implements Feeder {
  isStarved = false;
  readonly isInSource = false;

  readonly #report: (row: BadRow) => unknown;
  readonly #pace = new Pace();
  #isStopped = false;

  constructor(report: (row: BadRow) => unknown) {
    this.#report = report;
  }

  async feed(supply: Supply, rows: readonly Partial<BadRow>[] = []): Promise<void> {
    const report = this.#report;
    this.isStarved = true;
    for (const { file, line, column, message, text } of rows) {
      if (this.#isStopped) return;
      await report({ file, line, column, message, text } as BadRow);
      if (this.#pace.isTurnDue()) await nextTurn();
    }
    this.isStarved = false;
    supply(null);
  }

  stop(): void {
    this.#isStopped = true;
  }

  async close(): Promise<void> {}
}
