// What each operator means, in the plainest JavaScript, over arrays of rows.

export const JOIN_KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti'];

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

/** The one order, for values that are not null. `kind` tells a decimal from other text. */
export function compare(a, b, kind = '') {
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

/** `left` and `right` are `{ schema, rows }`; `on` maps left columns to right ones. */
export function join(left, right, { on, kind = 'inner', suffix = '' }) {
  const [leftKeys, rightKeys] = [Object.keys(on), Object.values(on)];
  const matchable = right.rows.filter((row) => rightKeys.every((key) => row[key] !== null));
  const buckets = bucket(matchable, rightKeys);
  const matchesOf = (row) => buckets.get(keyOf(row, leftKeys)) ?? [];
  if (kind === 'semi') return left.rows.filter((row) => matchesOf(row).length > 0);
  if (kind === 'anti') return left.rows.filter((row) => matchesOf(row).length === 0);

  const [leftNames, rightNames] = [Object.keys(left.schema), Object.keys(right.schema)];
  function combine(l, r) {
    const row = {};
    for (const name of leftNames) row[name] = l ? l[name] : on[name] === name ? r[name] : null;
    for (const name of rightNames) {
      if (on[name] !== name) row[name in left.schema ? name + suffix : name] = r ? r[name] : null;
    }
    return row;
  }

  const rows = left.rows.flatMap((l) => matchesOf(l).map((r) => combine(l, r)));
  if (kind === 'left' || kind === 'full') {
    for (const l of left.rows) if (matchesOf(l).length === 0) rows.push(combine(l, null));
  }
  if (kind === 'right' || kind === 'full') {
    const matched = new Set(left.rows.flatMap(matchesOf));
    for (const r of right.rows) if (!matched.has(r)) rows.push(combine(null, r));
  }
  return rows;
}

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

const FOLDS = {
  sum: (values) => values.reduce(add),
  mean: (values) => Number(values.reduce(add)) / values.length,
  min: (values, kind) => values.reduce((a, b) => (compare(b, a, kind) < 0 ? b : a)),
  max: (values, kind) => values.reduce((a, b) => (compare(b, a, kind) > 0 ? b : a)),
};

export function aggregate(name, rows, column, kind) {
  const values = rows.map((row) => row[column]).filter((value) => value !== null);
  if (name === 'count') return values.length;
  return values.length === 0 ? null : FOLDS[name](values, kind);
}
