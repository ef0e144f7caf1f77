import { SpillwayError } from '../errors.js';
import type { Engine } from '../native.js';
import type { Output, Plan } from '../plan.js';
import { Inlet } from './inlet.js';
import { RowSource } from './row-source.js';
import { Run, type RunOptions } from './run.js';

/** Starts the runs of one engine, and ends those that are left when it closes. */
export class Runner {
  readonly engine: Engine;
  readonly #runs = new Set<Run>();
  #isClosed = false;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  start(plan: Plan, output: Output, options: RunOptions): Run {
    if (options.signal?.aborted) throw options.signal.reason;
    if (this.#isClosed) throw closedError();
    const inlets: Inlet[] = [];
    const job = this.engine.start(JSON.stringify({ plan: attachInlets(plan, inlets), output }));
    const run = new Run(job, inlets, options, () => this.#runs.delete(run));
    this.#runs.add(run);
    return run;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const stopping = [...this.#runs].map((run) => run.interrupt(closedError()));
    await Promise.all([...stopping, this.engine.close()]);
  }
}

function closedError(): SpillwayError {
  return new SpillwayError('CLOSED', 'the database is closed');
}

/** Gives each use of a `from` source an inlet of its own, numbered by its place in `inlets`. */
function attachInlets({ source, steps }: Plan, inlets: Inlet[]): Plan {
  if ('rows' in source && source.rows instanceof RowSource) {
    const inlet = inlets.push(new Inlet(source.rows)) - 1;
    source = { rows: { ...source.rows.toJSON(), inlet } };
  }
  return {
    source,
    steps: steps.map((step) =>
      'join' in step
        ? { join: { ...step.join, right: attachInlets(step.join.right, inlets) } }
        : step,
    ),
  };
}
