import { show } from '../errors.js';
import { toLiteral } from '../expression/literal.js';
import * as check from '../options.js';
import { rowKey, type Literal, type Plan, type Step } from '../plan.js';

/** The plan with its last sort continued strictly after `row`. Filters may follow that sort. */
export function continuedAfter({ source, steps }: Plan, row: unknown): Plan {
  const at = steps.findLastIndex((step) => !isFilter(step));
  const sort = steps[at];
  if (sort && 'after' in sort) throw new TypeError('after can follow an orderBy only once');
  if (!sort || !('orderBy' in sort)) throw new TypeError('after must follow orderBy');
  if (typeof row !== 'object' || row === null)
    throw check.wrongType('the argument of after', 'a row', row);

  const valueOf = (column: string): unknown => Reflect.get(row, column);
  const sorted = sort.orderBy.map(({ column }) => column);
  const key = steps.slice(0, at).reduce(keyAfter, 'table' in source ? source[rowKey] : []);
  const hasKey = key.every((column) => valueOf(column) !== undefined);
  const tieBreakers = hasKey ? key.filter((column) => !sorted.includes(column)) : [];

  const after = [...sorted, ...tieBreakers].map((column): [string, Literal] => [
    column,
    toLiteral(valueOf(column), `column ${show(column)} of the row given to after`),
  ]);
  return { source, steps: steps.toSpliced(at + 1, 0, { after }) };
}

/** The names under which the rows still ascend by `key` after a step, or none if they may not. */
function keyAfter(key: string[], step: Step): string[] {
  const names = key.map((column) => nameAfter(column, step));
  return names.every((name) => name !== undefined) ? names : [];
}

function nameAfter(column: string, step: Step): string | undefined {
  if (isFilter(step) || 'limit' in step || 'offset' in step) return column;
  if ('omit' in step) return step.omit.includes(column) ? undefined : column;
  if ('derive' in step) return step.derive.some(([name]) => name === column) ? undefined : column;
  if ('rename' in step) return step.rename.find(([from]) => from === column)?.[1] ?? column;
  if (!('select' in step)) return undefined;
  return step.select.find(([, value]) => 'column' in value && value.column === column)?.[0];
}

function isFilter(step: Step): boolean {
  return 'where' in step || ('script' in step && step.script.name === 'filter');
}
