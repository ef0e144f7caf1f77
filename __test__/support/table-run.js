// A random history of one table.

import { assertRows } from './compare.js';
import { times } from './data.js';
import { ModelRun } from './model-run.js';
import { assertRandomRead } from './random-reads.js';
import { KINDS, comparison, nthValue, pickColumns, randomCondition } from './random-rows.js';
import { randomValue, schemaOf, show } from './random-rows.js';
import { RECORD_ID, TableModel } from './table-model.js';

/**
 * `shape` has `key`, a list of kinds in which 'serial' may stand; `indexed`, the kind of the first
 * indexed column; `rows`, about how many to keep; and `padding`, the least and most bytes to add.
 */
export class TableRun extends ModelRun {
  #rows;
  #names = 0;
  /** Keys made from this number are beyond all the ordinary keys so far. */
  #frontier;
  /** Rows that were written at some time, whether or not they still exist. */
  #seen = [];

  constructor(t, seed, { key, indexed, rows, padding }) {
    super(t, seed);
    const { random } = this;
    const plain = random.oneIn(2);
    const keyColumns = key.map((kind, i) => {
      const spread = i === key.length - 1 ? rows * 8 : 6;
      return [
        `k${i}`,
        kind === 'serial' ? { kind: 'int', serial: true, spread } : { kind, spread, plain },
      ];
    });
    const values = [
      ['a', { kind: indexed, nullable: true, spread: random.pick([8, rows]) }],
      ['b', this.#anyColumn(random.oneIn(2))],
      ['u', { kind: random.pick(['int', 'string']), nullable: true, spread: 1e6, plain: true }],
      ...(padding ? [['pad', { kind: 'string', padding }]] : []),
    ];
    // The key's columns are not always the first, nor in its order.
    const all = [...keyColumns, ...values];
    const columns = Object.fromEntries(random.oneIn(2) ? all : all.toReversed());
    const names = key.length > 0 ? keyColumns.map(([name]) => name) : [RECORD_ID];
    const serial = key.length > 0 ? names.find((name) => columns[name].serial) : RECORD_ID;
    this.model = new TableModel({ columns, key: names, serial });
    this.model.addIndex('byA', { on: random.oneIn(2) ? ['a'] : ['a', 'b'] });
    if (random.oneIn(2)) this.model.addIndex('byU', { on: ['u'], unique: true });
    this.keyed = key.length > 0;
    this.#rows = rows;
    this.#frontier = rows * 8;
  }

  async attach(indexes = this.model.indexes) {
    const { columns, key } = this.model;
    const options = this.keyed ? { key: key.length === 1 ? key[0] : key, indexes } : { indexes };
    this.table = await this.db.table('things', schemaOf(columns), options);
  }

  async load() {
    await this.perform(this.#putMany('insertMany', this.#freshRows(this.#rows)));
  }

  actions() {
    return [...super.actions(), () => this.#alter()];
  }

  smallWrite() {
    const { random, model, table } = this;
    const target = this.#target();
    const key = this.#keyOf(target);
    const kind = random.pick(['insert', 'insert', 'upsert', 'update', 'update', 'delete']);
    if (kind === 'delete') {
      const apply = () => model.delete([target]) === 1;
      return { text: `delete(${show(key)})`, apply, start: () => table.delete(key) };
    }
    if (kind === 'update') {
      const changes = this.#changes();
      const apply = () => model.update([target], changes) === 1;
      const text = `update(${show(key)}, ${show(changes)})`;
      return { text, apply, start: () => table.update(key, changes) };
    }
    const replace = kind === 'upsert' && this.keyed;
    const row = this.keyed && (replace || random.oneIn(10)) ? this.#rowAt(target) : this.#newRow();
    if ('u' in target && random.oneIn(20)) row.u = target.u;
    const method = replace ? 'upsert' : 'insert';
    const apply = () => this.#keyOf(this.#remember(model.put([row], { replace }))[0]);
    return { text: `${method}(${show(row)})`, apply, start: () => table[method](row) };
  }

  bulkWrite() {
    const { random, model } = this;
    const length = random.pick([0, 3, 40, this.#rows >> 3, this.#rows >> 1]);
    const kinds = ['updateWhere', 'deleteWhere', 'upsertMany', 'upsertMany'];
    if (model.size < 1.5 * this.#rows) kinds.push('insertMany', 'insertMany', 'append');
    if (model.size < this.#rows / 2) kinds.splice(0, 2);
    const kind = random.pick(kinds);
    if (kind === 'updateWhere' || kind === 'deleteWhere') return this.#writeWhere(kind);
    if (kind === 'upsertMany' && this.keyed) {
      const rows = times(length, () => this.#rowAt(this.#target()));
      return this.#putMany(kind, this.#withoutUniqueClashes(rows));
    }
    const rows = this.#freshRows(length, kind === 'append');
    if (this.keyed && !model.serial && random.oneIn(5)) {
      const twin = rows.length > 0 && random.oneIn(2) ? random.pick(rows) : this.#target();
      rows.splice(random.below(rows.length + 1), 0, this.#rowAt(twin));
    }
    return this.#putMany('insertMany', rows);
  }

  async checkSome() {
    const { t, model, table, context } = this;
    for (const target of times(20, () => this.#target())) {
      const [found, expected] = [table.get(this.#keyOf(target)), model.get(target)];
      const label = `${context}\nget(${show(this.#keyOf(target))})`;
      assertRows(t, found ? [found] : [], expected ? [this.#visible(expected)] : [], label);
    }
    t.is((await table.stats()).rows, model.size, context);
    await this.#read(this.random.pick(this.#accessPaths()));
  }

  async checkAll() {
    const expected = this.model.scan().map((row) => this.#visible(row));
    assertRows(this.t, await this.table.toArray(), expected, this.context);
    for (const names of this.#accessPaths()) for (let i = 0; i < 3; i++) await this.#read(names);
  }

  #read(names) {
    return assertRandomRead(this.t, this.random, this.table, this.model, names, this.context);
  }

  /** The columns of the key and of each index, and one that has only its pages' bounds. */
  #accessPaths() {
    const { key, indexes } = this.model;
    return [...(this.keyed ? [key] : []), ...Object.values(indexes).map(({ on }) => on), ['b']];
  }

  #anyColumn(nullable) {
    return { kind: this.random.pick(KINDS), nullable, spread: this.random.pick([3, 40, 5000]) };
  }

  #keyOf(row) {
    const values = this.model.key.map((name) => row[name]);
    return values.length === 1 ? values[0] : values;
  }

  #visible(row) {
    return pickColumns(row, Object.keys(this.model.columns));
  }

  #remember(rows) {
    for (const row of rows) this.#seen.push(row);
    return rows;
  }

  /** A row whose key mostly exists. Recent rows are likely to have edits still pending. */
  #target() {
    const { random, model } = this;
    if (this.#seen.length > 0 && !random.oneIn(5)) {
      const reach = Math.min(this.#seen.length, random.pick([10, Infinity, Infinity]));
      return this.#seen.at(-1 - random.below(reach));
    }
    if (!this.keyed) return { [RECORD_ID]: random.between(1, this.#rows * 4) };
    return this.#values(model.key);
  }

  #values(names) {
    const { random, model } = this;
    return Object.fromEntries(
      names.map((name) => [name, randomValue(random, model.columns[name])]),
    );
  }

  #newRow() {
    const { columns } = this.model;
    const given = (name) =>
      !columns[name].serial && !(columns[name].nullable && this.random.oneIn(9));
    return this.#values(Object.keys(columns).filter(given));
  }

  #rowAt(target) {
    return { ...this.#newRow(), ...pickColumns(target, this.model.key) };
  }

  #changes() {
    const { columns, key } = this.model;
    return this.#values(
      this.random.some(
        Object.keys(columns).filter((n) => !key.includes(n)),
        2,
      ),
    );
  }

  /** Up to `length` rows that can all be inserted. */
  #freshRows(length, beyondLastKey = false) {
    const { model } = this;
    const rows = times(length, () => this.#newRow());
    if (model.serial) return this.#withoutUniqueClashes(rows);
    const [first] = model.key;
    if (beyondLastKey) {
      for (const row of rows) row[first] = nthValue(model.columns[first].kind, this.#frontier++);
    }
    const batch = new TableModel(model);
    const isFresh = (row) => !model.get(row) && !batch.get(row) && batch.put([row], {});
    return this.#withoutUniqueClashes(rows.filter(isFresh));
  }

  /** Among so many rows some would clash by chance, and then no bulk write would succeed. */
  #withoutUniqueClashes(rows) {
    const taken = new Set(this.model.scan().map((row) => row.u));
    for (const row of rows) {
      if (taken.has(row.u)) row.u = null;
      taken.add(row.u);
    }
    return rows;
  }

  #putMany(method, rows) {
    const { db, model, table } = this;
    const { [model.serial]: _, ...unassigned } = model.columns;
    const schema = schemaOf(method === 'insertMany' ? unassigned : model.columns);
    const sources = {
      array: () => rows,
      iterator: () => rows.values(),
      query: () => db.from(rows, schema),
    };
    const source = this.random.pick(Object.keys(sources));
    const replace = method === 'upsertMany';
    return {
      text: `${method}(${source} of ${rows.length})`,
      apply: () => this.#remember(model.put(rows, { replace })).length,
      start: () => table[method](sources[source]()),
    };
  }

  #writeWhere(method) {
    const { random, model, table } = this;
    const rows = model.scan();
    const names = random.pick(this.#accessPaths());
    const condition = random.oneIn(15)
      ? comparison('a', model.columns.a.kind, 'isNotNull', [])
      : randomCondition(random, model.columns, rows, names);
    const matches = rows.filter(condition.holds);
    if (method === 'deleteWhere') {
      const text = `deleteWhere(${condition.text})`;
      return {
        text,
        apply: () => model.delete(matches),
        start: () => table[method](condition.build),
      };
    }
    const changes = this.#changes();
    return {
      text: `updateWhere(${condition.text}, ${show(changes)})`,
      apply: () => model.update(matches, changes),
      start: () => table[method](condition.build, changes),
    };
  }

  async #alter() {
    const { random, model } = this;
    const name = `n${this.#names++}`;
    const indexes = Object.keys(model.indexes);
    if (random.oneIn(3)) {
      const column = this.#anyColumn(true);
      const apply = () => model.addColumn(name, column);
      await this.perform({
        text: `add ${name}: ${column.kind}`,
        apply,
        start: () => this.attach(),
      });
    } else if (indexes.length > random.between(1, 3)) {
      const dropped = random.pick(indexes);
      const [apply, start] = [() => model.dropIndex(dropped), () => this.table.dropIndex(dropped)];
      await this.perform({ text: `dropIndex(${dropped})`, apply, start });
    } else {
      // Two long strings and a long key would not fit in an index entry.
      const short = ([, { kind, padding }]) => !padding && kind !== 'longString';
      const on = random.some(Object.entries(model.columns).filter(short), 3).map(([n]) => n);
      const index = { on, unique: on.includes('u') || random.oneIn(6) };
      const [apply, start] = [
        () => model.addIndex(name, index),
        () => this.attach({ [name]: index }),
      ];
      await this.perform({ text: `add the index ${show(index)}`, apply, start });
    }
  }
}
