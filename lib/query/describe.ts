import { checkLimit } from '../errors.js';
import { addon, toError, type Description } from '../native.js';
import { subPlans, type Field, type Plan, type Step } from '../plan.js';
import { checkColumnCount } from '../schema.js';
import { isPlain } from './plain-steps.js';

const MAX_STEPS = 1000;
const MAX_NESTING = 64;
const MAX_PARTS = 100_000;

/** A plan that the engine has found no fault with, as far as it can tell without reading. */
export class CheckedPlan {
  readonly plan: Plan;
  /** The columns, or null if they have to be inferred. */
  readonly fields: Field[] | null;
  readonly #size: Size;

  private constructor(plan: Plan, fields: Field[] | null, size: Size) {
    this.plan = plan;
    this.fields = fields;
    this.#size = size;
  }

  /** Checks a whole plan. One whose `fields` are given is known to be sound. */
  static of(plan: Plan, fields?: Field[]): CheckedPlan {
    const size = sizeOf(plan);
    return new CheckedPlan(plan, fields ?? describe(plan), size);
  }

  /** The plan with one more step. A wrong one throws here, so the stack points to its call. */
  with(step: Step): CheckedPlan {
    const { source, steps } = this.plan;
    const size = grow(this.#size, step, steps.at(-1));
    const plan = { source, steps: [...steps, step] };
    return new CheckedPlan(plan, this.#fieldsAfter(step, plan), size);
  }

  #fieldsAfter(step: Step, plan: Plan): Field[] | null {
    const columns = this.fields;
    if (isPlain(step, columns)) return columns;
    if (!('concat' in step)) return describe(plan);
    if (!columns) return null;
    // The columns stand in for all the earlier inputs, or a long chain would take quadratic time.
    // A refusal is not final, since a column of untyped nulls passes for text among them.
    const quick = ask({ source: { rows: { inlet: 0, columns, length: null } }, steps: [step] });
    return 'error' in quick ? describe(plan) : quick.columns;
  }
}

/** The columns of a plan, or null if they have to be inferred. It throws if the plan is wrong. */
export function describe(plan: Plan): Field[] | null {
  const description = ask(plan);
  if ('error' in description) throw toError(description.error);
  checkColumnCount(description.columns?.length ?? 0);
  return description.columns;
}

function ask(plan: Plan): Description {
  return JSON.parse(addon().describe(JSON.stringify(plan))) as Description;
}

interface Size {
  /** Joined plans add theirs. Of the inputs of a concat or a merge, only the longest counts. */
  steps: number;
  /** Of plans within steps. */
  nesting: number;
  /** All the sources and steps. A plan that is used twice counts twice. */
  parts: number;
}

const SOURCE_SIZE: Size = { steps: 0, nesting: 0, parts: 1 };

function sizeOf({ steps }: Plan): Size {
  return steps.reduce((size, step, at) => grow(size, step, steps[at - 1]), SOURCE_SIZE);
}

/** The size of a plan after one more step. It refuses one that the engine could not walk safely. */
function grow(before: Size, step: Step, previous: Step | undefined): Size {
  // The engine makes one operator of concats that follow one another.
  const continuesConcat = 'concat' in step && previous !== undefined && 'concat' in previous;
  let steps = before.steps + (continuesConcat ? 0 : 1);
  let { nesting, parts } = before;
  for (const inner of subPlans(step).map(sizeOf)) {
    steps = 'join' in step ? steps + inner.steps : Math.max(steps, inner.steps + 1);
    nesting = Math.max(nesting, inner.nesting + 1);
    parts += inner.parts;
  }
  checkLimit('steps in a query', steps, MAX_STEPS);
  checkLimit('queries nested in one another', nesting, MAX_NESTING);
  checkLimit('sources and steps in a query and its inputs', ++parts, MAX_PARTS);
  return { steps, nesting, parts };
}
