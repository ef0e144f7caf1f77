import { closedError } from '../errors.js';
import type { Engine, Job } from '../native.js';
import type { Plan, Request } from '../plan.js';
import { Inlet } from './inlet.js';
import { RowSource } from './row-source.js';
import { NO_PROGRESS, Run, type RunOptions } from './run.js';

/** Calls `start` when its time comes, unless `signal` has aborted by then. */
export type Schedule = (start: () => Job, signal: AbortSignal) => Promise<Job>;

/** Starts a job, at once or when `schedule` says. */
export function startRun(
  engine: Engine,
  request: Request,
  options: RunOptions,
  schedule?: Schedule,
): Run {
  if (options.signal?.aborted) throw options.signal.reason;
  const inlets: Inlet[] = [];
  const json = JSON.stringify(
    'plan' in request ? { ...request, plan: attachInlets(request.plan, inlets) } : request,
  );
  const start = () => engine.start(json);
  return new Run(schedule ? new ScheduledJob(start, schedule) : start(), inlets, options);
}

/** Gives each use of a source of objects an inlet of its own, numbered by its place in `inlets`. */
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

/** Stands in for a job that has yet to start. */
class ScheduledJob implements Job {
  readonly #waiting = new AbortController();
  readonly #started: Promise<Job>;
  #job: Job | undefined;

  constructor(start: () => Job, schedule: Schedule) {
    this.#started = schedule(() => (this.#job = start()), this.#waiting.signal);
  }

  async next(buffer: Uint8Array): Promise<string> {
    return (await this.#started).next(buffer);
  }

  supply(inlet: number, frame: Uint8Array | null): void {
    this.#job!.supply(inlet, frame);
  }

  grant(): void {
    this.#job!.grant();
  }

  cancel(): void {
    if (this.#job) this.#job.cancel();
    else this.#waiting.abort(closedError());
  }

  progress(): string {
    return this.#job?.progress() ?? JSON.stringify(NO_PROGRESS);
  }
}
