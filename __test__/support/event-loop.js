/** Keeps the thread busy, as a slow callback does. */
export function spin(ms) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

/**
 * The most calls of `tick` that `work` makes within one turn of the event loop. Unlike the length of
 * a turn, a busy machine cannot make it larger.
 */
export async function mostTicksInATurn(work) {
  let [ticks, most, watcher] = [0, 0];
  (function watch() {
    ticks = 0;
    watcher = setImmediate(watch);
  })();
  try {
    await work(() => (most = Math.max(most, ++ticks)));
  } finally {
    clearImmediate(watcher);
  }
  return most;
}
