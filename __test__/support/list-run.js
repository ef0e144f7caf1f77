// A random history of one large list, whose model is a table keyed by owner and element.

import { assertRows } from './compare.js';
import { times } from './data.js';
import { ModelRun } from './model-run.js';
import { compare, sort } from './oracle.js';
import { assertRandomRead } from './random-reads.js';
import { KINDS, pickColumns, randomCondition, randomValue } from './random-rows.js';
import { schemaOf, show, typeOf } from './random-rows.js';
import { TableModel } from './table-model.js';

/**
 * `shape` has the kind of `owner`, and how many `owners` there are; `key`, a list of kinds, or one
 * kind for a list of bare values; `rows`, about how many to keep; and `padding`.
 */
export class ListRun extends ModelRun {
  #bare;
  #element;
  #key;
  #rows;
  /** The rows at the last read, which spares a sort for each write. */
  #known = [];

  constructor(t, seed, { owner, owners, key, rows, padding }) {
    super(t, seed);
    const spread = rows * 4;
    this.#bare = !Array.isArray(key);
    this.#rows = rows;
    if (this.#bare) {
      this.#key = ['value'];
      this.#element = { value: { kind: key, spread } };
    } else {
      const column = (kind, i) =>
        kind === 'serial'
          ? { kind: 'int', serial: true, spread }
          : { kind, spread: i === key.length - 1 ? spread : 5 };
      this.#key = key.map((_, i) => `k${i}`);
      this.#element = {
        v: { kind: this.random.pick(KINDS), nullable: true, spread: 30 },
        ...Object.fromEntries(key.map((kind, i) => [`k${i}`, column(kind, i)])),
        ...(padding && { pad: { kind: 'string', padding } }),
      };
    }
    this.model = new TableModel({
      columns: { owner: { kind: owner, spread: owners }, ...this.#element },
      key: ['owner', ...this.#key],
      serial: this.#key.find((name) => this.#element[name].serial),
    });
  }

  async attach() {
    const owner = typeOf(this.model.columns.owner);
    const key = this.#key.length === 1 ? this.#key[0] : this.#key;
    const options = this.#bare
      ? { owner, element: typeOf(this.#element.value) }
      : { owner, element: schemaOf(this.#element), key };
    this.lists = await this.db.largeList('things', options);
  }

  async load() {
    await this.perform(this.#addAcrossOwners(this.#rows));
  }

  smallWrite() {
    const { random, model } = this;
    const target = this.#target();
    const list = this.lists.of(target.owner);
    const text = (call) => `of(${show(target.owner)}).${call}`;
    const method = random.pick(['add', 'add', 'upsert', 'remove']);
    if (method === 'remove') {
      const key = this.#keyOf(target);
      const apply = () => model.delete([target]) === 1;
      return { text: text(`remove(${show(key)})`), apply, start: () => list.remove(key) };
    }
    const replace = method === 'upsert';
    const kept = replace || random.oneIn(10) ? model.key : ['owner'];
    const row = { ...this.#newRow(), ...pickColumns(target, kept) };
    return {
      text: text(`${method}(${show(row)})`),
      apply: () => this.#keyOf(model.put([row], { replace })[0]),
      start: () => list[method](this.#elementOf(row)),
    };
  }

  bulkWrite() {
    const { random, model } = this;
    const length = random.pick([0, 3, 100, this.#rows >> 2]);
    const crowded = model.size > 1.5 * this.#rows;
    const kind = random.pick(
      crowded ? ['range', 'destroy'] : ['own', 'own', 'all', 'range', 'destroy'],
    );
    if (kind === 'all') return this.#addAcrossOwners(length);
    const { owner } = this.#target();
    const [list, held] = [this.lists.of(owner), this.#heldBy(owner)];
    const text = (call) => `of(${show(owner)}).${call}`;
    if (kind === 'destroy') {
      return {
        text: text('destroy()'),
        apply: () => model.delete(held),
        start: () => list.destroy(),
      };
    }
    if (kind === 'range') {
      const { from, to, within } = this.#range(held);
      return {
        text: text(`removeRange(${show(from)}, ${show(to)})`),
        apply: () => model.delete(within),
        start: () => list.removeRange(from, to),
      };
    }
    const rows = this.#freshRows(length, { owner });
    if (held.length > 0 && !model.serial && random.oneIn(5)) rows.push(random.pick(held));
    const elements = rows.map((row) => this.#elementOf(row));
    const source = random.oneIn(2) ? elements : elements.values();
    return {
      text: text(`addMany(${rows.length})`),
      apply: () => model.put(rows, { replace: false }).length,
      start: () => list.addMany(source),
    };
  }

  async checkSome() {
    const { t, random, model } = this;
    for (const target of times(10, () => this.#target())) {
      const [list, key, expected] = [
        this.lists.of(target.owner),
        this.#keyOf(target),
        model.get(target),
      ];
      const label = `${this.context}\nof(${show(target.owner)}).find(${show(key)})`;
      const found = list.find(key);
      this.#assertElements(found === undefined ? [] : [found], expected ? [expected] : [], label);
      t.is(list.exists(key), expected !== undefined, label);
    }

    const { owner } = this.#target();
    const [list, held] = [this.lists.of(owner), this.#heldBy(owner)];
    t.is(list.size(), held.length, `${this.context}\nof(${show(owner)}).size()`);
    const { from, to, within, onward, backward } = this.#range(held);
    const n = random.pick([1, 5, 200]);
    const [reverse, limit] = [random.oneIn(2), random.pick([undefined, undefined, 0, 1, 30])];
    const where = random.oneIn(3)
      ? randomCondition(random, this.#element, held, this.#key)
      : undefined;
    const options = { reverse, limit, where: where?.build };
    const check = async (call, elements, rows, most = Infinity) => {
      const label = `${this.context}\nof(${show(owner)}).${call} ${show({ ...options, where: where?.text })}`;
      const matches = (reverse ? rows.toReversed() : rows).filter(
        (row) => where?.holds(row) ?? true,
      );
      this.#assertElements(
        await elements,
        matches.slice(0, Math.min(most, limit ?? Infinity)),
        label,
      );
    };
    await check(`range(${show(from)}, ${show(to)})`, list.range(from, to, options), within);
    await check(
      `findFrom(${show(from)}, ${n})`,
      list.findFrom(from, n, options),
      reverse ? backward : onward,
      n,
    );
    if (random.oneIn(3)) await check('scan()', list.scan(options), held);
  }

  async checkAll() {
    const { t, random, model, lists, context } = this;
    assertRows(t, await lists.query().toArray(), model.scan(), context);
    for (let i = 0; i < 4; i++) {
      await assertRandomRead(t, random, lists.query(), model, model.key, context);
    }
    const { owner } = this.#target();
    const streamed = [];
    for await (const element of lists.of(owner)) streamed.push(element);
    this.#assertElements(streamed, this.#heldBy(owner), context);
    const rows = this.#heldBy(owner).map((row) => pickColumns(row, Object.keys(this.#element)));
    assertRows(t, await lists.of(owner).query().toArray(), rows, context);
  }

  #assertElements(elements, rows, label) {
    const actual = this.#bare ? elements.map((value) => ({ value })) : elements;
    const expected = rows.map((row) => pickColumns(row, Object.keys(this.#element)));
    assertRows(this.t, actual, expected, label);
  }

  #heldBy(owner) {
    const { kind } = this.model.columns.owner;
    return this.model.scan().filter((row) => compare(row.owner, owner, kind) === 0);
  }

  #keyOf(row) {
    return this.#key.length === 1 ? row[this.#key[0]] : this.#key.map((name) => row[name]);
  }

  #elementOf(row) {
    const { owner: _, ...element } = row;
    return this.#bare ? element.value : element;
  }

  #values(names) {
    const { random, model } = this;
    return Object.fromEntries(
      names.map((name) => [name, randomValue(random, model.columns[name])]),
    );
  }

  #newRow() {
    const { columns, serial } = this.model;
    return this.#values(Object.keys(columns).filter((name) => name !== serial));
  }

  /** A row whose key mostly exists. */
  #target() {
    const { random, model } = this;
    if (this.#known.length > 0 && !random.oneIn(4)) return random.pick(this.#known);
    return this.#values(model.key);
  }

  /** Two keys, which may be absent or the wrong way round, and the rows that they bound. */
  #range(held) {
    const { random, model } = this;
    this.#known = model.scan();
    const order = model.keyOrder.slice(1);
    const end = () =>
      held.length > 0 && !random.oneIn(3) ? random.pick(held) : this.#values(this.#key);
    const [low, high] = random.oneIn(10) ? [end(), end()] : sort([end(), end()], order);
    const inOrder = (a, b) => sort([a, b], order)[0] === a;
    const onward = held.filter((row) => inOrder(low, row));
    return {
      from: this.#keyOf(low),
      to: this.#keyOf(high),
      within: onward.filter((row) => inOrder(row, high)),
      onward,
      backward: held.filter((row) => inOrder(row, low)),
    };
  }

  #freshRows(length, fixed = {}) {
    const { model } = this;
    const rows = times(length, () => ({ ...this.#newRow(), ...fixed }));
    if (model.serial) return rows;
    const batch = new TableModel(model);
    return rows.filter((row) => !model.get(row) && !batch.get(row) && batch.put([row], {}));
  }

  #addAcrossOwners(length) {
    const rows = this.#freshRows(length);
    const source = this.random.oneIn(2) ? rows : rows.values();
    return {
      text: `addMany(${rows.length})`,
      apply: () => this.model.put(rows, { replace: false }).length,
      start: () => this.lists.addMany(source),
    };
  }
}
