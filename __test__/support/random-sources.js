// The inputs of random plans: random rows, in an array, a generator or a table.

import { setImmediate } from 'node:timers/promises';
import { types } from 'spillway';
import { paddedText, times } from './data.js';
import * as oracle from './oracle.js';
import { listed, mapValues } from './plan-parts.js';
import { NUMBERS, canBeTableKey, nthOfKind, typeOfKind, valuesOfKind } from './random-kinds.js';

async function* withPauses(rows, every) {
  for (const [i, row] of rows.entries()) {
    if (i % every === 0) await setImmediate();
    yield row;
  }
}

export class RandomSources {
  #names = 0;
  #tables = [];

  /** `padding` adds a text column of that length, which makes few rows enough to spill. */
  constructor(db, random, { rows, padding = 0 }) {
    Object.assign(this, { db, random, rows, padding });
  }

  newName() {
    return `c${this.#names++}`;
  }

  /** Now and then the least that is allowed, or within a row of a whole number of frames. */
  length(least = this.rows[0]) {
    const { random } = this;
    if (random.oneIn(12)) return least;
    const length = random.between(least, this.rows[1]);
    const isNearFrame = length > 1024 && random.oneIn(3);
    return isNearFrame ? length - (length % 1024) + random.between(-1, 1) : length;
  }

  /** A column of few values, of many, or mostly of one, which may be null. */
  column(kind) {
    const { random } = this;
    const nullable = random.oneIn(2);
    const values = nullable ? [null, ...valuesOfKind(kind)] : valuesOfKind(kind);
    const few = () => random.pick(values);
    const many = () => (random.oneIn(10) ? few() : nthOfKind(kind, random.below(this.rows[1])));
    const common = few();
    const skewed = () => (random.oneIn(8) ? many() : common);
    return { kind, nullable, next: random.pick([few, few, many, skewed]) };
  }

  /** `{ columns, rows }`, not yet in a source. */
  data(columns, length) {
    return { columns, rows: times(length, () => mapValues(columns, ({ next }) => next())) };
  }

  paddingColumn() {
    const next = () => paddedText(this.random.below(1e6), this.padding);
    return { kind: 'string', nullable: false, padded: true, next };
  }

  padded(columns) {
    return this.padding > 0 ? { ...columns, [this.newName()]: this.paddingColumn() } : columns;
  }

  /** `leading` holds the columns that a key or an index may start with. */
  any(data, leading = Object.keys(data.columns)) {
    return this.random.oneIn(4) ? this.table(data, leading) : this.from(data);
  }

  from({ columns, rows }) {
    const every = this.random.pick([7, 333, 1025]);
    // The planner knows the length of an array, but not that of a function's result.
    const [shape, input] = this.random.pick([
      ['array', rows],
      ['array', rows],
      ['generator', () => rows.values()],
      ['async generator', () => withPauses(rows, every)],
    ]);
    return planOf(this.db.from(input, typesOf(columns)), `from(${shape}`, columns, rows);
  }

  /** The result `isIndexed` if its key or an index starts with one of `leading`. */
  async table({ columns, rows }, leading) {
    const { random } = this;
    const usable = leading.filter((c) => canBeTableKey(columns[c].kind) && !columns[c].padded);
    const sought = usable.length > 0 ? random.some(usable, 2) : [];
    const isKey = sought.length > 0 && !sought.some((c) => columns[c].nullable) && random.oneIn(2);
    const options = {};
    const schema = typesOf(columns);
    // The position makes any key unique. It is stored, and left out of the query.
    if (isKey || random.oneIn(2)) {
      const unique = isKey && oracle.distinct(rows, sought).length === rows.length;
      options.key = unique ? sought : [...(isKey ? sought : []), 'position'];
    }
    if (!isKey && sought.length > 0) options.indexes = { sought: { on: sought } };

    const name = `table${this.#tables.length}`;
    const table = await this.db.table(name, { ...schema, position: types.int() }, options);
    this.#tables.push(name);
    await table.insertMany(rows.map((row, position) => ({ ...row, position })));
    const order = isKey ? sought.map((column) => ({ column, kind: columns[column].kind })) : [];
    const text = `table(${JSON.stringify(options)}`;
    const plan = planOf(table.omit('position'), text, columns, oracle.sort(rows, order));
    return { ...plan, isIndexed: sought.length > 0 };
  }

  async close() {
    for (const name of this.#tables) await this.db.dropTable(name);
  }
}

const typesOf = (columns) =>
  mapValues(columns, ({ kind, nullable }) =>
    nullable ? typeOfKind(kind).nullable() : typeOfKind(kind),
  );

function planOf(query, opening, columns, rows) {
  const shown = mapValues(columns, (c) => ({ text: c.kind + (c.nullable ? '?' : '') }));
  return {
    query,
    text: `${opening}, ${rows.length} rows, { ${listed(shown)} })`,
    schema: mapValues(columns, ({ kind }) => ({
      kind,
      summable: kind in NUMBERS || kind === 'decimal',
    })),
    rows,
    ordered: true,
  };
}
