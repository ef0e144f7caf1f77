// Runs the callbacks of `where`, `select`, `derive`, `aggregate` and `join`, once, to get their
// expressions. JavaScript's operators cannot be overloaded and would give a wrong query in
// silence, so both what a callback did and what its source says are checked.

import { show } from '../errors.js';
import * as check from '../options.js';
import type { ExprNode, Field, Operation } from '../plan.js';
import { columnEntries } from '../schema.js';
import { Expr, toExpr } from './expr.js';
import { operatorError } from './operator-error.js';
import { mayMisuseOperators, reviewSource } from './source-review.js';
import { Trace } from './trace.js';

/** The columns that a step can see, or null if they are known only when the query runs. */
type Scope = Field[] | null;

/** A row that a callback is given. In an expression, each of its names starts with `prefix`. */
interface Parameter {
  scope: Scope;
  prefix: string;
}

/** The condition that `callback` returns. */
export function conditionFrom(step: string, callback: unknown, scope: Scope): ExprNode {
  return conditionOn(step, callback, [{ scope, prefix: '' }]);
}

/** The condition that `callback` returns for a left row and a right one. */
export function joinConditionFrom(callback: unknown, left: Scope, right: Scope): ExprNode {
  return conditionOn('join', callback, [
    { scope: left, prefix: 'l.' },
    { scope: right, prefix: 'r.' },
  ]);
}

function conditionOn(step: string, callback: unknown, rows: Parameter[]): ExprNode {
  return evaluate(step, callback, rows, (result, use) => {
    if (result instanceof Expr || typeof result === 'boolean') return use(result, 'the condition');
    throw check.wrongType(
      `the result of ${step}'s callback`,
      'a condition such as r.a.gt(1)',
      result,
    );
  });
}

/** The named expressions that `callback` returns. */
export function columnsFrom(step: string, callback: unknown, scope: Scope): [string, ExprNode][] {
  return evaluate(step, callback, [{ scope, prefix: '' }], (result, use) => {
    if (result instanceof Expr || result === undefined) {
      throw new TypeError(`${step}'s callback must return named columns: (r) => ({ name: r.a })`);
    }
    const columns = columnEntries(result, `the result of ${step}'s callback`);
    return columns.map(([name, value]) => [name, use(value, `column ${show(name)}`)]);
  });
}

type Use = (value: unknown, name: string) => ExprNode;

function evaluate<T>(
  step: string,
  given: unknown,
  rows: Parameter[],
  read: (result: unknown, use: Use) => T,
): T {
  const callback = check.callback(given, `the argument of ${step}`);
  const trace = new Trace();
  const result = trace.record(() => callback(...rows.map(columnsOf)));

  const source = Function.prototype.toString.call(callback);
  const review = () => reviewSource(source, rows.length, trace.builders);
  const finding = mayMisuseOperators(source) ? review().finding : undefined;
  if (finding) throw operatorError(finding.misuse, finding.code);

  const nodes = read(result, (value, name) => {
    if (typeof value === 'boolean') throw plainBooleanError(`${name} of ${step}`, value);
    const { node } = toExpr(value, name);
    trace.unused.delete(node);
    return node;
  });
  if (droppedCondition(trace, rows) && !review().explainsUnused) {
    throw new TypeError(
      `${step}'s callback built a condition and did not use it, as &&, === and ? : do; ` +
        'write x.and(y), x.eq(y) or when(condition, a, b)',
    );
  }
  return nodes;
}

function plainBooleanError(name: string, value: boolean): TypeError {
  return new TypeError(
    `${name} is a plain ${value}, as === and ! give; ` +
      `write x.eq(y), x.ne(y) or x.not(), or lit(${value}) for a constant`,
  );
}

const CONDITIONS = new Set<Operation>([
  'eq',
  'ne',
  'lt',
  'lte',
  'gt',
  'gte',
  'is',
  'isNull',
  'not',
  'and',
  'or',
  'includes',
  'startsWith',
  'endsWith',
  'matches',
]);

function droppedCondition({ unused, hasPlainBoolean }: Trace, rows: Parameter[]): boolean {
  const isFlag = (column: string) =>
    rows.some(({ scope, prefix }) =>
      scope?.some(({ name, type }) => prefix + name === column && type.kind === 'boolean'),
    );
  return [...unused].some(
    (node) =>
      hasPlainBoolean ||
      'in' in node ||
      ('call' in node && CONDITIONS.has(node.call[0])) ||
      ('column' in node && isFlag(node.column)),
  );
}

/** Gives an expression for any name, and leaves it to the engine to say which are unknown. */
function columnsOf({ scope, prefix }: Parameter): object {
  const names = () => {
    if (scope) return scope.map(({ name }) => name);
    throw new TypeError('the columns of a source with no schema cannot be listed; use derive');
  };
  return new Proxy(
    {},
    {
      get: (_, name) =>
        typeof name === 'string' ? new Expr({ column: prefix + name }) : undefined,
      has: (_, name) => names().includes(name as string),
      ownKeys: names,
      getOwnPropertyDescriptor: (_, name) =>
        names().includes(name as string) ? { enumerable: true, configurable: true } : undefined,
    },
  );
}
