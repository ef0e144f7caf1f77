// Comparisons that stay quick, and their failures short, on results of any size.

import fc from 'fast-check';
import { keyText } from './oracle.js';

// The sign of a zero is left out: which of 0 and -0 stands for a group is not specified.
function rowText(row) {
  let text = '';
  for (const name in row) text += `${name}: ${keyText(row[name])}, `;
  return text;
}

const shorten = (text) => text.replace(/(.)\1{20,}/g, '$1$1$1…').slice(0, 1000);

/** The same rows, with the same columns, both in the same order. */
export function assertRows(t, actual, expected, label = 'result') {
  const at = expected.findIndex((row, i) => rowText(row) !== rowText(actual[i]));
  if (at !== -1) {
    const [found, wanted] = [actual[at], expected[at]].map((row) => shorten(rowText(row)));
    t.fail(`${label}\nat index ${at}\nfound    ${found}\nexpected ${wanted}`);
  }
  t.is(actual.length, expected.length, label);
}

export function assertRowsInAnyOrder(t, actual, expected, label = 'result') {
  const surplus = new Map();
  function tally(row, step) {
    const text = rowText(row);
    const count = (surplus.get(text) ?? 0) + step;
    if (count === 0) surplus.delete(text);
    else surplus.set(text, count);
  }
  for (const row of actual) tally(row, 1);
  for (const row of expected) tally(row, -1);
  const firstFew = (sign) =>
    [...surplus]
      .filter(([, count]) => Math.sign(count) === sign)
      .slice(0, 3)
      .map(([text]) => shorten(text));
  t.deepEqual({ extra: firstFew(1), missing: firstFew(-1) }, { extra: [], missing: [] }, label);
}

/** As `assertRows`, but numbers need only agree to within rounding. */
export function assertRowsClose(t, actual, expected, label = 'result') {
  const isClose = (a, b) =>
    Number.isFinite(a) && Number.isFinite(b) && Math.abs(a - b) <= 1e-9 * (1 + Math.abs(b));
  const snapped = actual.map((row, i) => {
    const snap = ([name, value]) => [
      name,
      isClose(value, expected[i]?.[name]) ? expected[i][name] : value,
    ];
    return Object.fromEntries(Object.entries(row).map(snap));
  });
  assertRows(t, snapped, expected, label);
}

/** Streams a query whose row `i` must be `rowAt(i)`. */
export async function assertStreams(t, query, length, rowAt) {
  let i = 0;
  for await (const batch of query.batches()) {
    for (const row of batch) {
      const expected = rowAt(i);
      if (Object.keys(expected).some((name) => row[name] !== expected[name])) {
        t.is(shorten(rowText(row)), shorten(rowText(expected)), `at index ${i}`);
        t.fail(`the row at index ${i} differs in a long value`);
      }
      i++;
    }
  }
  t.is(i, length);
}

/** `check` fails by throwing, not through `t`, so that fast-check can shrink the example. */
export function assertProperty(t, arbitrary, check, numRuns = 100) {
  return t.notThrowsAsync(fc.assert(fc.asyncProperty(arbitrary, check), { seed: 1, numRuns }));
}
