// Rows that the engine keeps for later queries, in memory or spilled.

import type { Engine } from '../native.js';
import type { Output, Source } from '../plan.js';
import type { Run } from '../run/run.js';

/** A source that holds its rows until it is dropped, or until no plan has it any more. */
export interface Temp {
  source: Source;
  drop(): void;
}

const unreachable = new FinalizationRegistry<() => void>((drop) => drop());

let lastId = 0;

/** Keeps the rows of the run that `finish` makes. */
export async function keepRows(
  engine: Engine,
  finish: (output: Output) => Promise<Run>,
): Promise<Temp> {
  const id = (lastId = (lastId + 1) >>> 0);
  const drop = engine.dropTemp.bind(engine, id);
  try {
    const source = { temp: { id, columns: (await finish({ materialize: id })).fields } };
    unreachable.register(source, drop);
    return { source, drop };
  } catch (error) {
    // A cancellation may come after the engine has finished.
    drop();
    throw error;
  }
}
