// Runs a plan in the caller's transaction, if there is one: inline if it is small, else as a job.

import { decodeAll, decoderFor } from '../frames/decode.js';
import type { InlineResult } from '../native.js';
import { subPlans, type Field, type Output, type Plan, type Step } from '../plan.js';
import { paced } from '../run/pacing.js';
import { Results } from '../run/results.js';
import type { Run, RunOptions } from '../run/run.js';
import type { Schedule } from '../run/start.js';
import type { Connection } from '../store/connection.js';

export function startQuery(
  connection: Connection,
  plan: Plan,
  output: Output,
  options: RunOptions,
): Run {
  const scope = connection.scope();
  const transaction = scope.transaction !== undefined && readsTable(plan);
  // A job takes its snapshot as it starts, so that is all that it needs its turn for.
  const inTurn: Schedule = (start, signal) => scope.lane.run(start, signal);
  const schedule = transaction && scope.isBehind ? inTurn : undefined;
  return connection.start({ plan, output, transaction }, options, schedule).enrol(scope.queries);
}

export function collectRows(
  connection: Connection,
  plan: Plan,
  fields: Field[] | null,
  options: RunOptions,
): Promise<object[]> {
  const inline =
    fields && mayRunInline(connection, plan, options) && inlineRows(connection, plan, fields);
  if (inline) return connection.read(paced(inline));
  return connection.read(gather(() => startQuery(connection, plan, 'rows', options)));
}

export async function countRows(
  connection: Connection,
  plan: Plan,
  options: RunOptions,
): Promise<number> {
  const inline = mayRunInline(connection, plan, options) && runInline(connection, plan, 'count');
  if (inline) return connection.read(paced(inline.rows));
  return (await connection.read(startQuery(connection, plan, 'count', options).finish())).rows;
}

/** Whether a read with these options may be answered within the call. */
export function mayReadAtOnce(connection: Connection, { signal, onProgress }: RunOptions): boolean {
  return !onProgress && !signal?.aborted && !connection.scope().isBehind;
}

function mayRunInline(
  connection: Connection,
  { source, steps }: Plan,
  options: RunOptions,
): boolean {
  return 'table' in source && !steps.some(needsJob) && mayReadAtOnce(connection, options);
}

function needsJob(step: Step): boolean {
  return 'script' in step || subPlans(step).length > 0;
}

function inlineRows(connection: Connection, plan: Plan, fields: Field[]): object[] | null {
  const { views } = connection.scratch;
  const result = runInline(connection, plan, 'rows');
  if (!result) return null;
  if (result.bytes <= views.u8.length) return decodeAll(decoderFor(fields), views, result.bytes);
  return connection.scratch.enlarged(result.bytes, () => inlineRows(connection, plan, fields));
}

function runInline(connection: Connection, plan: Plan, output: Output): InlineResult | null {
  const request = { plan, output, transaction: connection.inTransaction() };
  const result = connection.engine.runInline(JSON.stringify(request));
  return result === null ? null : (JSON.parse(result) as InlineResult);
}

async function gather(start: () => Run): Promise<object[]> {
  const rows: object[] = [];
  for await (const batch of new Results(start, (decoded) => [decoded])) rows.push(...batch);
  return rows;
}

function readsTable({ source, steps }: Plan): boolean {
  return 'table' in source || steps.some((step) => subPlans(step).some(readsTable));
}
