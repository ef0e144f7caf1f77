import { closedError, ignore } from '../errors.js';
import type { Engine, Events, Job, Move } from '../native.js';
import { mapSubPlans, type Plan, type Request, type Step } from '../plan.js';
import { FileInput } from '../sources/input.js';
import { RowSource } from './row-source.js';
import { NO_PROGRESS, Run, type FeederFactory, type RunOptions } from './run.js';
import { Script } from './script.js';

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
  const feeders: FeederFactory[] = [];
  const attached =
    'plan' in request ? { ...request, plan: attachInlets(request.plan, feeders) } : request;
  // Until the job starts, only the plan keeps the temporary tables that it reads from being freed.
  const start = () => engine.start(JSON.stringify(attached));
  return new Run(schedule ? new ScheduledJob(start, schedule) : start(), feeders, options);
}

/** Gives each use of the user's rows or code an inlet, numbered by its place in `feeders`. */
function attachInlets({ source, steps }: Plan, feeders: FeederFactory[]): Plan {
  if ('rows' in source && source.rows instanceof RowSource) {
    const { rows } = source;
    source = { rows: { ...rows.toJSON(), inlet: feeders.push(() => rows.feeder()) - 1 } };
  }
  if ('file' in source && source.file instanceof FileInput) {
    source = { file: source.file.attach((make) => feeders.push(make) - 1) };
  }
  const attach = (step: Step): Step => {
    if (!('script' in step && step.script instanceof Script)) {
      return mapSubPlans(step, (plan) => attachInlets(plan, feeders));
    }
    const { script } = step;
    const inlet = feeders.push((openTap) => script.feeder(openTap)) - 1;
    return { script: { ...script.toJSON(), inlet } };
  };
  return { source, steps: steps.map(attach) };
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

  tap(inlet: number): Events {
    return this.#job!.tap(inlet);
  }

  steer(move: Move): void {
    this.#started.then((job) => job.steer(move), ignore);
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
