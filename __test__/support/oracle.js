// What each operator means, in the plainest JavaScript, over arrays of rows.

export const JOIN_KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti'];

export const NESTED_LOOPS = ['nested-loop', 'page-nested-loop', 'block-nested-loop'];

export const JOIN_ALGORITHMS = ['hash', 'sort-merge', 'index', ...NESTED_LOOPS];

/** A decimal's text as a count of its smallest unit, and back. */
export const decimalUnits = (text) => BigInt(text.replace('.', ''));

export function decimalText(units, scale) {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function compareText(a, b) {
  if (a === b) return 0;
  let i = 0;
  while (a[i] === b[i]) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

const isNested = (value) => Array.isArray(value) || value?.constructor === Object;

function compareParts(a, b, kind) {
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    const hasNull = a[i] === null || b[i] === null;
    const order = hasNull ? (a[i] === null) - (b[i] === null) : compare(a[i], b[i], kind);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

/** The one order, for values that are not null. `kind` tells a decimal from other text. */
export function compare(a, b, kind = '') {
  if (isNested(a)) return compareParts(Object.values(a), Object.values(b), kind);
  if (/decimal/i.test(kind)) return compare(decimalUnits(a), decimalUnits(b));
  if (typeof a === 'string') return compareText(a, b);
  if (a instanceof Uint8Array) return Buffer.compare(a, b);
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Text that two values share exactly when they are equal as keys, so -0 reads as 0. */
export function keyText(value) {
  if (typeof value === 'string') return `${value.length}"${value}"`;
  if (typeof value === 'bigint') return `${value}n`;
  if (value instanceof Date) return `Date(${value.getTime()})`;
  if (value instanceof Uint8Array) return `[${value.join()}]`;
  if (isNested(value)) return `(${Object.values(value).map(keyText).join()})`;
  return String(value);
}

/** Stable. Each key is `{ column, descending?, nullsFirst?, kind? }`. */
export function sort(rows, keys) {
  return rows.toSorted((x, y) => {
    for (const { column, descending, nullsFirst, kind } of keys) {
      const [a, b] = [x[column], y[column]];
      if (a === null && b === null) continue;
      if (a === null) return nullsFirst ? -1 : 1;
      if (b === null) return nullsFirst ? 1 : -1;
      const order = compare(a, b, kind);
      if (order !== 0) return descending ? -order : order;
    }
    return 0;
  });
}

const keyOf = (row, columns) => columns.map((column) => keyText(row[column])).join();

function bucket(rows, columns) {
  const buckets = new Map();
  for (const row of rows) {
    const key = keyOf(row, columns);
    if (!buckets.has(key)) buckets.set(key, []);
    buckets.get(key).push(row);
  }
  return buckets;
}

/** Gives, for a left row, the right rows whose keys equal its own. */
export function matcher(rightRows, on) {
  const [leftKeys, rightKeys] = [Object.keys(on), Object.values(on)];
  const matchable = rightRows.filter((row) => rightKeys.every((key) => row[key] !== null));
  const buckets = bucket(matchable, rightKeys);
  return (row) => buckets.get(keyOf(row, leftKeys)) ?? [];
}

/** The `[left, right]` behind each row of a join, in the order of a simple nested loop. */
function joinPairs(left, right, { on = {}, holds = () => true, kind = 'inner' }) {
  const candidatesOf = matcher(right.rows, on);
  const matched = new Set();
  const pairs = left.rows.flatMap((l) => {
    if (kind === 'semi' || kind === 'anti') {
      return candidatesOf(l).some((r) => holds(l, r)) === (kind === 'semi') ? [[l, null]] : [];
    }
    const matches = candidatesOf(l).filter((r) => holds(l, r));
    for (const r of matches) matched.add(r);
    if (matches.length === 0 && (kind === 'left' || kind === 'full')) return [[l, null]];
    return matches.map((r) => [l, r]);
  });
  if (kind === 'right' || kind === 'full') {
    for (const r of right.rows) if (!matched.has(r)) pairs.push([null, r]);
  }
  return pairs;
}

function inKeyOrder(pairs, on, schema) {
  const keys = Object.keys(on).map((name, column) => ({ column, kind: schema[name].kind }));
  const keyed = pairs.map(([l, r]) => ({
    ...Object.entries(on).map(([leftKey, rightKey]) => (l ? l[leftKey] : r[rightKey])),
    pair: [l, r],
  }));
  return sort(keyed, keys).map(({ pair }) => pair);
}

/**
 * `left` and `right` are `{ schema, rows }`. Rows match if the columns that `on` maps from left to
 * right are equal and `holds(l, r)`. They come in the order of a simple nested loop, or of a
 * sort-merge join if `using` names that.
 */
export function join(left, right, options) {
  const { on = {}, kind, suffix = '', using } = options;
  let pairs = joinPairs(left, right, options);
  if (using === 'sort-merge') pairs = inKeyOrder(pairs, on, left.schema);
  if (kind === 'semi' || kind === 'anti') return pairs.map(([l]) => l);

  const [leftNames, rightNames] = [Object.keys(left.schema), Object.keys(right.schema)];
  return pairs.map(([l, r]) => {
    const row = {};
    for (const name of leftNames) row[name] = l ? l[name] : on[name] === name ? r[name] : null;
    for (const name of rightNames) {
      if (on[name] !== name) row[name in left.schema ? name + suffix : name] = r ? r[name] : null;
    }
    return row;
  });
}

export const distinct = (rows, keys, keep = 'first') =>
  [...bucket(rows, keys).values()].map((members) => members.at(keep === 'first' ? 0 : -1));

export const top = (rows, keys, k, order) =>
  [...bucket(rows, keys).values()].flatMap((members) => sort(members, order).slice(0, k));

export const explode = (rows, column) =>
  rows.flatMap((row) => (row[column] ?? []).map((element) => ({ ...row, [column]: element })));

/** `summarise` turns the rows of one group into its aggregate columns. */
export function group(rows, keys, summarise) {
  if (keys.length === 0) return [summarise(rows)];
  return [...bucket(rows, keys).values()].map((members) => ({
    ...Object.fromEntries(keys.map((key) => [key, members[0][key]])),
    ...summarise(members),
  }));
}

function add(a, b) {
  if (typeof a !== 'string') return a + b;
  return decimalText(decimalUnits(a) + decimalUnits(b), a.split('.')[1].length);
}

/** The sum of the products of two series' distances from their means. */
function comoment(xs, ys) {
  const [mx, my] = [xs, ys].map((values) => values.reduce(add) / values.length);
  return xs.reduce((sum, x, i) => sum + (x - mx) * (ys[i] - my), 0);
}

function variance(values) {
  const numbers = values.map(Number);
  return values.length < 2 ? null : comoment(numbers, numbers) / (values.length - 1);
}

function quantile(values, q) {
  const sorted = Float64Array.from(values, Number).sort();
  const position = q * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return low === high ? low : low * (1 - (position % 1)) + high * (position % 1);
}

const FOLDS = {
  sum: (values) => values.reduce(add),
  mean: (values) => Number(values.reduce(add)) / values.length,
  min: (values, kind) => values.reduce((a, b) => (compare(b, a, kind) < 0 ? b : a)),
  max: (values, kind) => values.reduce((a, b) => (compare(b, a, kind) > 0 ? b : a)),
  first: (values) => values[0],
  last: (values) => values.at(-1),
  median: (values) => quantile(values, 0.5),
  quantile: (values, kind, q) => quantile(values, q),
  variance,
  stddev: (values) => (values.length < 2 ? null : Math.sqrt(variance(values))),
};

export function aggregate(name, rows, column, kind, parameter) {
  if (name === 'list') return rows.map((row) => row[column]);
  const values = rows.map((row) => row[column]).filter((value) => value !== null);
  if (name === 'count') return values.length;
  if (name === 'countDistinct') return new Set(values.map(keyText)).size;
  return values.length === 0 ? null : FOLDS[name](values, kind, parameter);
}

export function correlation(rows, a, b) {
  const whole = rows.filter((row) => row[a] !== null && row[b] !== null);
  const [xs, ys] = [a, b].map((column) => whole.map((row) => Number(row[column])));
  if (new Set(xs).size < 2 || new Set(ys).size < 2) return null;
  return comoment(xs, ys) / Math.sqrt(comoment(xs, xs) * comoment(ys, ys));
}
