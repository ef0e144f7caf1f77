// Random queries over random schemas, each built beside the rows that the oracle expects.
//
// A plan is `{ query, text, schema, rows, ordered }`. Its schema holds `{ kind, summable }`, where
// `summable` says that a sum of the column is exact whatever the order of its terms.

import { asc, count, desc } from 'spillway';
import { paddedText, times } from './data.js';
import * as oracle from './oracle.js';
import { RandomExpressions, valuesOfKind } from './random-expressions.js';
import { SCALARS } from './scalars.js';

const KINDS = Object.keys(SCALARS);
const SUMMABLE = ['int32', 'int', 'bigint', 'float32', 'float', 'decimal'];

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));
const omitKeys = (object, names) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
const quoted = (names) => names.map((name) => `'${name}'`).join(', ');
const listed = (columns) =>
  Object.entries(columns)
    .map(([name, { text }]) => `${name}: ${text}`)
    .join(', ');

/** The plan after one more step. */
const after = (plan, text, changes) => ({ ...plan, ...changes, text: `${plan.text}\n  .${text}` });

export class RandomPlans {
  #names = 0;

  /** `padding` adds a text column of that length, which makes few rows enough to spill. */
  constructor(db, random, { rows, padding = 0 }) {
    Object.assign(this, { db, random, rows, padding });
  }

  plan(steps) {
    const kinds = times(this.random.between(1, 5), () => this.random.pick(KINDS));
    let plan = this.#source(kinds, this.random.between(...this.rows));
    for (const step of steps) plan = this[step](plan);
    return plan;
  }

  where(plan) {
    const { text, build, evaluate } = new RandomExpressions(this.random, plan.schema).condition();
    return after(plan, `where((r) => ${text})`, {
      query: plan.query.where((r) => build(r)),
      rows: plan.rows.filter(evaluate),
    });
  }

  derive(plan) {
    const expressions = new RandomExpressions(this.random, plan.schema);
    const replaced = this.random.oneIn(3) ? this.#columns(plan, 1) : [];
    const names = [this.#newName(), ...replaced];
    const added = Object.fromEntries(names.map((name) => [name, expressions.any()]));
    return after(plan, `derive((r) => ({ ${listed(added)} }))`, {
      query: plan.query.derive((r) => mapValues(added, ({ build }) => build(r))),
      schema: { ...plan.schema, ...mapValues(added, ({ kind }) => ({ kind })) },
      rows: plan.rows.map((row) => ({ ...row, ...mapValues(added, (e) => e.evaluate(row)) })),
    });
  }

  select(plan) {
    const names = this.#columns(plan);
    return this.#keep(plan, names, `select(${quoted(names)})`, plan.query.select(...names));
  }

  omit(plan) {
    const [omitted] = this.#columns(plan, 1);
    const names = Object.keys(plan.schema).filter((name) => name !== omitted);
    if (names.length === 0) return plan;
    return this.#keep(plan, names, `omit('${omitted}')`, plan.query.omit(omitted));
  }

  rename(plan) {
    const [[from], to] = [this.#columns(plan, 1), this.#newName()];
    const renamed = (object) =>
      Object.fromEntries(Object.entries(object).map(([k, v]) => [k === from ? to : k, v]));
    return after(plan, `rename({ ${from}: '${to}' })`, {
      query: plan.query.rename({ [from]: to }),
      schema: renamed(plan.schema),
      rows: plan.rows.map(renamed),
    });
  }

  orderBy(plan) {
    // Where the input's order is unspecified, so is that of ties: leave none.
    const tieBreakers = plan.ordered ? [] : Object.keys(plan.schema);
    const keys = [...new Set([...this.#columns(plan, 3), ...tieBreakers])].map((column) => ({
      column,
      kind: plan.schema[column].kind,
      descending: this.random.oneIn(2),
      nullsFirst: this.random.oneIn(3),
    }));
    const order = keys.map(({ column, descending, nullsFirst }) =>
      (descending ? desc : asc)(column, { nulls: nullsFirst ? 'first' : 'last' }),
    );
    const text = keys.map(
      (k) => `${k.descending ? 'desc' : 'asc'}('${k.column}'${k.nullsFirst ? ', nullsFirst' : ''})`,
    );
    return after(plan, `orderBy(${text.join(', ')})`, {
      query: plan.query.orderBy(...order),
      rows: oracle.sort(plan.rows, keys),
      ordered: true,
    });
  }

  limit(input) {
    const plan = input.ordered ? input : this.orderBy(input);
    const n = this.random.below(plan.rows.length + 2);
    return after(plan, `limit(${n})`, { query: plan.query.limit(n), rows: plan.rows.slice(0, n) });
  }

  offset(input) {
    const plan = input.ordered ? input : this.orderBy(input);
    const n = this.random.below((plan.rows.length >> 1) + 2);
    return after(plan, `offset(${n})`, { query: plan.query.offset(n), rows: plan.rows.slice(n) });
  }

  join(left) {
    const { random } = this;
    const keys = this.#columns(left, 2);
    const kinds = [...keys.map((key) => left.schema[key].kind), random.pick(KINDS)];
    const names = keys.map((key) => (random.oneIn(2) ? key : this.#newName()));
    // Keys have few values, so the result grows with the product of the sides.
    const most = Math.min(this.rows[1], Math.ceil(40_000 / (left.rows.length + 1)));
    let right = this.#source(kinds, random.between(0, most), names);
    if (random.oneIn(3)) right = this.where(right);
    if (random.oneIn(5)) right = this.orderBy(right);

    const on = Object.fromEntries(keys.map((key, i) => [key, names[i]]));
    const options = { on, kind: random.pick(oracle.JOIN_KINDS) };
    const leftOnly = options.kind === 'semi' || options.kind === 'anti';
    return after(left, `join(${right.text}, ${JSON.stringify(options)})`, {
      query: left.query.join(right.query, options),
      schema: leftOnly ? left.schema : { ...left.schema, ...omitKeys(right.schema, keys) },
      rows: oracle.join(left, right, options),
      ordered: false,
    });
  }

  aggregate(plan) {
    const keys = this.random.oneIn(5) ? [] : this.#columns(plan, 3);
    const columns = Object.fromEntries(
      times(this.random.between(1, 4), () => [this.#newName(), this.#aggregateOf(plan)]),
    );
    const grouped = keys.length === 0 ? plan.query : plan.query.groupBy(...keys);
    return after(plan, `groupBy(${quoted(keys)}).aggregate((r) => ({ ${listed(columns)} }))`, {
      query: grouped.aggregate((r) => mapValues(columns, ({ build }) => build(r))),
      schema: { ...pick(plan.schema, keys), ...mapValues(columns, ({ kind }) => ({ kind })) },
      rows: oracle.group(plan.rows, keys, (rows) => mapValues(columns, (c) => c.evaluate(rows))),
      ordered: false,
    });
  }

  #aggregateOf(plan) {
    if (this.random.oneIn(6)) {
      return {
        kind: 'int',
        text: 'count()',
        build: () => count(),
        evaluate: (rows) => rows.length,
      };
    }
    const [column] = this.#columns(plan, 1);
    const { kind, summable } = plan.schema[column];
    const results = { count: 'int', min: kind, max: kind };
    if (summable) results.sum = { int32: 'int', float32: 'float' }[kind] ?? kind;
    if (summable && kind !== 'decimal') results.mean = 'float';
    const name = this.random.pick(Object.keys(results));
    return {
      kind: results[name],
      text: `r.${column}.${name}()`,
      build: (r) => r[column][name](),
      evaluate: (rows) => oracle.aggregate(name, rows, column, kind),
    };
  }

  #source(kinds, length, names = []) {
    const { random } = this;
    const columns = {};
    for (const [i, kind] of kinds.entries()) {
      const nullable = random.oneIn(2);
      const values = nullable ? [null, ...valuesOfKind(kind)] : valuesOfKind(kind);
      columns[names[i] ?? this.#newName()] = { kind, nullable, next: () => random.pick(values) };
    }
    if (this.padding > 0) {
      const next = () => paddedText(random.below(1e6), this.padding);
      columns[this.#newName()] = { kind: 'string', nullable: false, next };
    }
    const rows = times(length, () => mapValues(columns, ({ next }) => next()));
    const types = mapValues(columns, ({ kind, nullable }) =>
      nullable ? SCALARS[kind].type.nullable() : SCALARS[kind].type,
    );
    const shown = mapValues(columns, (c) => ({ text: c.kind + (c.nullable ? '?' : '') }));
    return {
      // The planner knows the length of an array, but not that of a function's result.
      query: this.db.from(random.oneIn(2) ? rows : () => rows.values(), types),
      text: `from(${length} rows, { ${listed(shown)} })`,
      schema: mapValues(columns, ({ kind }) => ({ kind, summable: SUMMABLE.includes(kind) })),
      rows,
      ordered: true,
    };
  }

  #keep(plan, names, text, query) {
    const rows = plan.rows.map((row) => pick(row, names));
    return after(plan, text, { query, schema: pick(plan.schema, names), rows });
  }

  #columns(plan, most) {
    return this.random.some(Object.keys(plan.schema), most);
  }

  #newName() {
    return `c${this.#names++}`;
  }
}
