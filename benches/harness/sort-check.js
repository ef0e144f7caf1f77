// Checks a sorted file of any size against its input, in one pass over each and with no engine's
// help. It relies on the table being ASCII with no quotes, and on `id` being a row's position.

import { createReadStream } from 'node:fs';
import { crc32 } from 'node:zlib';
import { headerOf } from '../data/table.js';

const CHECKSUM_MODULUS = 2 ** 52;

/**
 * The number of rows, and a checksum of them that does not depend on their order. `only` picks the
 * rows that count, and `inspect` sees each of them.
 */
export async function fingerprint(path, columns, { only = () => true, inspect = () => {} } = {}) {
  const floats = columns.flatMap(({ type }, index) => (type === 'float' ? [index] : []));
  let rows = 0;
  let checksum = 0;
  await forEachRow(path, headerOf(columns), (cells) => {
    if (!only(cells)) return;
    // An engine may write 1.50 as 1.5.
    for (const index of floats) cells[index] = Number(cells[index]);
    rows++;
    checksum = (checksum + crc32(cells.join())) % CHECKSUM_MODULUS;
    inspect(cells, rows + 1);
  });
  return { rows, checksum };
}

/** Throws unless two fingerprints, the first of them of `path`, are equal. */
export function assertSameRows(path, { rows, checksum }, expected) {
  if (rows !== expected.rows) throw new Error(`${path}: ${rows} rows, not ${expected.rows}`);
  if (checksum !== expected.checksum) throw new Error(`${path}: its rows are not the input's`);
}

/** Throws unless `path` holds the stable sort of the rows whose fingerprint is `expected`. */
export async function assertStablySorted(path, { from: { columns }, orderBy }, expected) {
  const compareKeys = comparator(columns, orderBy);
  const comparePositions = comparator(columns, [{ column: 'id', descending: false }]);
  let previous;
  let ties = 0;

  const inspect = (cells, line) => {
    const order = previous ? compareKeys(previous, cells) : -1;
    if (order > 0) throw new Error(`${path}:${line}: out of order`);
    if (order === 0) {
      ties++;
      if (comparePositions(previous, cells) >= 0) {
        throw new Error(`${path}:${line}: a tie is not in input order`);
      }
    }
    previous = cells;
  };

  assertSameRows(path, await fingerprint(path, columns, { inspect }), expected);
  if (ties === 0) throw new Error(`${path}: too small to show stability, since no rows tie`);
}

function comparator(columns, orderBy) {
  const keys = orderBy.map(({ column, descending }) => {
    const index = columns.findIndex(({ name }) => name === column);
    const valueOf = columns[index].type === 'string' ? String : Number;
    return { index, valueOf, sign: descending ? -1 : 1 };
  });
  return (left, right) => {
    for (const { index, valueOf, sign } of keys) {
      const [a, b] = [valueOf(left[index]), valueOf(right[index])];
      if (a !== b) return a < b ? -sign : sign;
    }
    return 0;
  };
}

async function forEachRow(path, header, visit) {
  let unfinished = '';
  let atHeader = true;
  for await (const chunk of createReadStream(path, 'latin1')) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop();
    for (const line of lines) {
      if (!atHeader) visit(line.split(','));
      else if (line !== header) throw new Error(`${path}:1: expected the header ${header}`);
      atHeader = false;
    }
  }
  if (unfinished) throw new Error(`${path}: the last line is cut short`);
}
