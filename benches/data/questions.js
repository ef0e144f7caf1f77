// Tables of the shapes that db-benchmark (github.com/duckdblabs/db-benchmark) calls G1_1e7_1e2_0_0
// and J1_1e7_NA_0_0: uniform keys, in no order, with no nulls.

import { Random } from './random.js';
import { columns } from './table.js';

const FEW_GROUPS = 100;
const ROWS_PER_SMALLER_TABLE_ROW = 1000;
const SHARE_OF_KEYS_THAT_MATCH = 0.9;

const label = (id, digits = 0) => `id${String(id).padStart(digits, '0')}`;
const measurement = (random) => (random.fraction() * 100).toFixed(6);

/**
 * `id3` and `id6` have a value for every 100 rows, and the other keys 100 values each.
 * @returns {import('./table.js').Table}
 */
export function groupTable(rows) {
  const manyGroups = Math.ceil(rows / FEW_GROUPS);
  return {
    name: 'g1',
    rows,
    columns: columns({
      id1: 'string',
      id2: 'string',
      id3: 'string',
      id4: 'int32',
      id5: 'int32',
      id6: 'int32',
      v1: 'int32',
      v2: 'int32',
      v3: 'float',
    }),
    rowMaker(random) {
      const upTo = (most) => 1 + random.below(most);
      return () => [
        label(upTo(FEW_GROUPS), 3),
        label(upTo(FEW_GROUPS), 3),
        label(upTo(manyGroups), 10),
        upTo(FEW_GROUPS),
        upTo(FEW_GROUPS),
        upTo(manyGroups),
        upTo(5),
        upTo(15),
        measurement(random),
      ];
    },
  };
}

/**
 * `x` is the left side of every join. `id1`, `id2` and `id3` are unique in `small`, `medium` and
 * `big` in turn, and `id4` to `id6` are the same three keys as text.
 */
export function joinTables(rows) {
  const medium = Math.ceil(rows / ROWS_PER_SMALLER_TABLE_ROW);
  const small = Math.ceil(medium / ROWS_PER_SMALLER_TABLE_ROW);
  return {
    x: joinTable('j1_x', 'left', [small, medium, rows]),
    small: joinTable('j1_small', 'right', [small]),
    medium: joinTable('j1_medium', 'right', [small, medium]),
    big: joinTable('j1_big', 'right', [small, medium, rows]),
  };
}

/** It has a key for each of `keyCounts`, the last of which is unique. */
function joinTable(name, side, keyCounts) {
  const rows = keyCounts.at(-1);
  const keys = (first, type) => keyCounts.map((_, index) => [`id${first + index}`, type]);
  const value = [side === 'left' ? 'v1' : 'v2', 'float'];
  return {
    name,
    rows,
    columns: columns(Object.fromEntries([...keys(1, 'int32'), ...keys(4, 'string'), value])),
    rowMaker(random) {
      const keyMakers = keyCounts.map((count) =>
        eachAtLeastOnce(random, keysOf(side, count), rows),
      );
      return (index) => {
        const ids = keyMakers.map((keyAt) => keyAt(index));
        return [...ids, ...ids.map((id) => label(id)), measurement(random)];
      };
    },
  };
}

/** Both sides draw from one shuffled range, each leaving out a different end of it. */
function keysOf(side, count) {
  const unmatched = Math.round(count * (1 - SHARE_OF_KEYS_THAT_MATCH));
  const range = new Random(`keys-${count}`).permutation(count + unmatched).map((key) => key + 1);
  return side === 'left' ? range.subarray(0, count) : range.subarray(unmatched);
}

function eachAtLeastOnce(random, keys, rows) {
  const places = random.permutation(rows);
  return (index) => (places[index] < keys.length ? keys[places[index]] : random.pick(keys));
}
