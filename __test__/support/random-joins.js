// The join step of random plans: any kind and algorithm, on keys, on a condition, or on both.

import * as oracle from './oracle.js';
import { after, omitKeys } from './plan-parts.js';
import { RandomExpressions } from './random-expressions.js';
import { randomKind } from './random-kinds.js';

// These bound the time that a plan takes: the bytes of the pairs with equal keys, which the oracle
// visits, and the number of all pairs, which a nested loop visits.
const MATCHED_BYTES = 40e6;
const ROW_BYTES = 2000;
const LOOPED_PAIRS = 1e6;

/** `narrow` may add a step to the right side that keeps its columns. */
export async function randomJoin(sources, left, narrow) {
  const { random } = sources;
  const form = random.pick(['keys', 'keys', 'keys', 'equalities', 'mixed', 'mixed', 'condition']);
  const algorithms = form === 'condition' ? oracle.NESTED_LOOPS : oracle.JOIN_ALGORITHMS;
  let using = random.oneIn(4) ? undefined : random.pick(algorithms);
  const keys = form === 'condition' ? [] : random.some(Object.keys(left.schema), 2);
  const rightName = (key) => (form === 'keys' && random.oneIn(2) ? key : sources.newName());
  const on = Object.fromEntries(keys.map((key) => [key, rightName(key)]));
  const compared = [random.pick(Object.keys(left.schema)), sources.newName()];

  const data = rightData(sources, left, on, compared);
  data.rows = affordable(data.rows, left, on, using, sources.padding);
  let right = await sources[using === 'index' ? 'table' : 'any'](data, Object.values(on));
  if (using === 'index' && !right.isIndexed) using = undefined;
  right = narrow(right, using === 'index');

  const options = { kind: random.pick(oracle.JOIN_KINDS), using };
  if (using === 'block-nested-loop' && random.oneIn(2)) options.blockPages = random.between(1, 4);
  const both = { ...left.schema, ...omitKeys(right.schema, keys) };
  const hasRest = form === 'mixed' || form === 'condition';
  const rest = hasRest ? new RandomExpressions(random, both).inequality(...compared) : undefined;
  const holds = rest && ((l, r) => rest.evaluate({ ...l, ...r }) === true);
  const given = form === 'keys' ? on : conditionOf(random, on, rest, left.schema);
  const described = `${JSON.stringify({ ...options, form, on })}${rest ? ` and ${rest.text}` : ''}`;
  const promisesOrder = using === 'nested-loop' || (using === 'sort-merge' && form === 'keys');
  return after(left, `join(${right.text}, ${described})`, {
    query: left.query.join(right.query, { ...options, on: given }),
    schema: options.kind === 'semi' || options.kind === 'anti' ? left.schema : both,
    rows: oracle.join(left, right, { ...options, on, holds }),
    ordered: promisesOrder && left.ordered && right.ordered,
  });
}

/** A column of the same kind for each left one that is compared, and one other. */
function rightData(sources, left, on, compared) {
  const columns = {};
  for (const [leftName, name] of [...Object.entries(on), compared]) {
    columns[name] = sources.column(left.schema[leftName].kind);
  }
  columns[sources.newName()] = sources.column(randomKind(sources.random));
  return sources.data(sources.padded(columns), sources.length());
}

function affordable(rows, left, on, using, padding) {
  const reversed = Object.fromEntries(Object.entries(on).map(([l, r]) => [r, l]));
  const leftMatches = oracle.matcher(left.rows, reversed);
  let pairs = Math.max(left.rows.length, MATCHED_BYTES / Math.max(ROW_BYTES, 2 * padding));
  const kept = rows.filter((row) => {
    const { length } = leftMatches(row);
    if (length > pairs) return false;
    pairs -= length;
    return true;
  });
  const most = Math.ceil(LOOPED_PAIRS / (1 + padding / 500) / (left.rows.length + 1));
  return oracle.NESTED_LOOPS.includes(using) ? kept.slice(0, most) : kept;
}

/** The equalities, each either way round, and the rest of the condition before or after them. */
function conditionOf(random, on, rest, leftSchema) {
  const parts = Object.entries(on).map(([a, b]) =>
    random.oneIn(2) ? (l, r) => l[a].eq(r[b]) : (l, r) => r[b].eq(l[a]),
  );
  const eitherSide = (l, r) => new Proxy({}, { get: (_, c) => (c in leftSchema ? l : r)[c] });
  if (rest) parts.splice(random.below(parts.length + 1), 0, (l, r) => rest.build(eitherSide(l, r)));
  return (l, r) => parts.map((part) => part(l, r)).reduce((a, b) => a.and(b));
}
