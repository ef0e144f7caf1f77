// Awaiting a promise that is already settled does not let timers or I/O run. All loops over rows
// share one clock, so that together they give the event loop a turn every few milliseconds.

const SLICE_MS = 4;

let sliceEnd = 0;
let turn: Promise<void> | undefined;

/** Milliseconds on a clock that a test's fake timers leave alone. */
export function now(): number {
  return process.uptime() * 1000;
}

/** Whether it is time to await {@link nextTurn}. */
export function isTurnDue(): boolean {
  return now() > sliceEnd;
}

export function nextTurn(): Promise<void> {
  return (turn ??= new Promise((resolve) => {
    timers.setImmediate(() => {
      turn = undefined;
      sliceEnd = now() + SLICE_MS;
      resolve();
    });
  }));
}

/** Gives a result that is ready at once, in a way that lets the event loop turn now and then. */
export function paced<T>(result: T): Promise<T> {
  return isTurnDue() ? nextTurn().then(() => result) : Promise.resolve(result);
}

/** Reading the clock costs as much as encoding a narrow row, so quick rows share a reading. */
const ROWS_PER_READING = 8;
const QUICK_ROW_MS = 0.005;

/** {@link isTurnDue} for a loop whose rows may each take nanoseconds or milliseconds. */
export class Pace {
  #stride = 1;
  #left = 1;
  #readAt = 0;

  /** Call it once for each row. */
  isTurnDue(): boolean {
    if (--this.#left > 0) return false;
    const time = now();
    const isQuick = time - this.#readAt < this.#stride * QUICK_ROW_MS;
    this.#left = this.#stride = isQuick ? Math.min(2 * this.#stride, ROWS_PER_READING) : 1;
    this.#readAt = time;
    return time > sliceEnd;
  }
}

/** Node's own, so that queries still finish in a test that fakes the global timers. */
export const timers = { ...process.getBuiltinModule('node:timers') };
