// Awaiting a promise that is already settled does not let timers or I/O run. All loops over rows
// share one clock, so that together they give the event loop a turn every few milliseconds.

const SLICE_SECONDS = 0.004;

let sliceEnd = 0;
let turn: Promise<void> | undefined;

/** Whether it is time to await {@link nextTurn}. */
export function isTurnDue(): boolean {
  return process.uptime() > sliceEnd;
}

export function nextTurn(): Promise<void> {
  return (turn ??= new Promise((resolve) => {
    timers.setImmediate(() => {
      turn = undefined;
      sliceEnd = process.uptime() + SLICE_SECONDS;
      resolve();
    });
  }));
}

/** Node's own, so that queries still finish in a test that fakes the global timers. */
export const timers = { ...process.getBuiltinModule('node:timers') };
