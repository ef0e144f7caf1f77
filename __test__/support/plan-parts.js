// What the generators of random plans share.
//
// A plan is `{ query, text, schema, rows, ordered }`: a query, the text that reproduces it, and the
// rows that the oracle expects. Its schema holds `{ kind, summable }`, where `summable` says that a
// sum of the column is exact whatever the order of its terms.

export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));

export const omitKeys = (object, names) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));

export const quoted = (names) => names.map((name) => `'${name}'`).join(', ');

export const listed = (columns) =>
  Object.entries(columns)
    .map(([name, { text }]) => `${name}: ${text}`)
    .join(', ');

/** The plan after one more step. */
export const after = (plan, text, changes) => ({
  ...plan,
  ...changes,
  text: `${plan.text}\n  .${text}`,
});
