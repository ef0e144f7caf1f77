// The aggregates of random plans. Each has a `kind`, a `text`, a `build` and an `evaluate`.

import { count } from 'spillway';
import * as oracle from './oracle.js';
import { NUMBERS, listOf } from './random-kinds.js';

const ROW_COUNT = {
  kind: 'int',
  text: 'count()',
  build: () => count(),
  evaluate: (rows) => rows.length,
};

// A list must be whole in memory, so it is offered only for an input of fewer bytes than this.
const LISTED_BYTES = 1e6;

function ofColumn(plan, column, name, kind, ...parameters) {
  const input = plan.schema[column].kind;
  return {
    kind,
    text: `r.${column}.${name}(${parameters})`,
    build: (r) => r[column][name](...parameters),
    evaluate: (rows) => oracle.aggregate(name, rows, column, input, ...parameters),
  };
}

const textLength = (rows, column) =>
  rows.reduce((sum, row) => sum + 16 + oracle.keyText(row[column]).length, 0);

/** An aggregate that has just one right result, so that later steps can depend on it. */
export function exactAggregate(random, plan) {
  if (random.oneIn(8)) return ROW_COUNT;
  const column = random.pick(Object.keys(plan.schema));
  const { kind, summable } = plan.schema[column];
  const results = { count: 'int', countDistinct: 'int', min: kind, max: kind };
  if (plan.ordered) Object.assign(results, { first: kind, last: kind });
  if (plan.ordered && textLength(plan.rows, column) < LISTED_BYTES) results.list = listOf(kind);
  if (summable) results.sum = { int32: 'int', float32: 'float' }[kind] ?? kind;
  if (summable && kind in NUMBERS) {
    Object.assign(results, { mean: 'float', median: 'float', quantile: 'float' });
  }
  const name = random.pick(Object.keys(results));
  const parameters = name === 'quantile' ? [random.pick([0, 0.25, 0.625, 1])] : [];
  return ofColumn(plan, column, name, results[name], ...parameters);
}

/** An aggregate that is right only to within rounding, if the plan has a column for one. */
export function statistic(random, plan) {
  const columns = Object.keys(plan.schema).filter((name) => plan.schema[name].summable);
  if (columns.length === 0 || random.oneIn(4)) return exactAggregate(random, plan);
  const [a, b] = [random.pick(columns), random.pick(columns)];
  const isFinite = plan.rows.every((row) => Number.isFinite(Number(row[a]) + Number(row[b])));
  const name = random.pick(['variance', 'stddev', 'quantile', ...(isFinite ? ['corr'] : [])]);
  if (name === 'quantile') return ofColumn(plan, a, name, 'float', random.below(65) / 64);
  if (name !== 'corr') return ofColumn(plan, a, name, 'float');
  return {
    kind: 'float',
    text: `r.${a}.corr(r.${b})`,
    build: (r) => r[a].corr(r[b]),
    evaluate: (rows) => oracle.correlation(rows, a, b),
  };
}
