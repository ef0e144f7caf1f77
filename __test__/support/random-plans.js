// Random queries over random schemas, each built beside the rows that the oracle expects.

import { asc, desc } from 'spillway';
import { times } from './data.js';
import * as oracle from './oracle.js';
import { after, listed, mapValues, quoted } from './plan-parts.js';
import { exactAggregate, statistic } from './random-aggregates.js';
import { RandomExpressions } from './random-expressions.js';
import { randomJoin } from './random-joins.js';
import { elementOf, randomKind } from './random-kinds.js';
import { pickColumns } from './random-rows.js';
import { RandomSources } from './random-sources.js';

const NARROWER = { int: 'int32', float: 'float32' };

export class RandomPlans {
  #temporaries = [];

  constructor(db, random, size) {
    Object.assign(this, { db, random, sources: new RandomSources(db, random, size) });
  }

  /** `steps` are names of the methods below. */
  async plan(steps) {
    const { random, sources } = this;
    const newColumn = () => [sources.newName(), sources.column(randomKind(random))];
    const columns = Object.fromEntries(times(random.between(1, 5), newColumn));
    let plan = await sources.any(sources.data(sources.padded(columns), sources.length()));
    try {
      for (const step of steps) plan = await this[step](plan);
    } catch (cause) {
      throw new Error(`while adding a step of ${steps} to ${plan.text}\n${cause.stack}`, { cause });
    }
    return plan;
  }

  /** Frees what the plans read from. */
  async close() {
    for (const temporary of this.#temporaries) await temporary.close();
    await this.sources.close();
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
    const names = [this.sources.newName(), ...replaced];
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
    const [[from], to] = [this.#columns(plan, 1), this.sources.newName()];
    const renamed = (object) =>
      Object.fromEntries(Object.entries(object).map(([k, v]) => [k === from ? to : k, v]));
    return after(plan, `rename({ ${from}: '${to}' })`, {
      query: plan.query.rename({ [from]: to }),
      schema: renamed(plan.schema),
      rows: plan.rows.map(renamed),
    });
  }

  orderBy(plan) {
    return this.#sorted(plan, this.#order(plan));
  }

  limit(input) {
    const plan = this.#inOrder(input);
    const n = this.random.below(plan.rows.length + 2);
    return after(plan, `limit(${n})`, { query: plan.query.limit(n), rows: plan.rows.slice(0, n) });
  }

  offset(input) {
    const plan = this.#inOrder(input);
    const n = this.random.below((plan.rows.length >> 1) + 2);
    return after(plan, `offset(${n})`, { query: plan.query.offset(n), rows: plan.rows.slice(n) });
  }

  join(left) {
    return randomJoin(this.sources, left, (right, staysTable) => {
      const filtered = this.random.oneIn(3) ? this.where(right) : right;
      return !staysTable && this.random.oneIn(5) ? this.orderBy(filtered) : filtered;
    });
  }

  aggregate(plan) {
    return this.#summary(plan, this.#groupKeys(plan), exactAggregate);
  }

  /** Must come last, since its numbers are `approximate`. */
  statistics(plan) {
    const keys = this.#groupKeys(plan);
    const summary = this.#summary(plan, keys, statistic);
    const order = this.#order(summary, keys);
    return { ...(keys.length > 0 ? this.#sorted(summary, order) : summary), approximate: true };
  }

  async concat(plan) {
    const other = await this.#sibling(plan);
    return after(plan, `concat(${other.text})`, {
      query: plan.query.concat(other.query),
      rows: [...plan.rows, ...other.rows],
      ordered: plan.ordered && other.ordered,
    });
  }

  async merge(plan) {
    const order = this.#order(plan);
    const inputs = [plan];
    for (let n = this.random.below(3); n > 0; n--) inputs.push(await this.#sibling(plan));
    const sorted = inputs.map((input) => this.#sorted(input, order));
    const queries = sorted.map(({ query }) => query);
    const rows = inputs.flatMap((input) => input.rows);
    return {
      ...sorted[0],
      query: this.db.merge(queries, ...order.terms),
      text: `merge([${sorted.map(({ text }) => text).join(',\n')}], ${order.text})`,
      rows: oracle.sort(rows, order.keys),
    };
  }

  distinct(plan) {
    const rows = oracle.distinct(plan.rows, Object.keys(plan.schema));
    return after(plan, 'distinct()', { query: plan.query.distinct(), rows, ordered: false });
  }

  distinctBy(input) {
    const plan = this.#inOrder(input);
    const [keys, keep] = [this.#columns(plan, 2), this.random.pick(['first', 'last', undefined])];
    return after(plan, `distinctBy([${quoted(keys)}], { keep: ${keep} })`, {
      query: plan.query.distinctBy(keys, { keep }),
      rows: oracle.distinct(plan.rows, keys, keep),
      ordered: false,
    });
  }

  top(plan) {
    const [keys, order] = [this.#columns(plan, 2), this.#order(plan)];
    const k = this.random.pick([0, 1, 1, 2, 3, 10, 1500]);
    return after(plan, `groupBy(${quoted(keys)}).top(${k}, ${order.text})`, {
      query: plan.query.groupBy(...keys).top(k, ...order.terms),
      rows: oracle.top(plan.rows, keys, k, order.keys),
      ordered: false,
    });
  }

  explode(plan) {
    const lists = Object.keys(plan.schema).filter((name) => elementOf(plan.schema[name].kind));
    if (lists.length === 0) return plan;
    const column = this.random.pick(lists);
    // Each element takes a copy of its row, which may hold other long lists.
    const elements = plan.rows.reduce((sum, row) => sum + (row[column]?.length ?? 0), 0);
    if (lists.length > 1 && elements > 10 * plan.rows.length + 100) return plan;
    return after(plan, `explode('${column}')`, {
      query: plan.query.explode(column),
      schema: { ...plan.schema, [column]: { kind: elementOf(plan.schema[column].kind) } },
      rows: oracle.explode(plan.rows, column),
    });
  }

  async materialize(plan) {
    const query = await plan.query.materialize();
    this.#temporaries.push(query);
    return after(plan, 'materialize()', { query });
  }

  filter(plan) {
    const { text, evaluate } = new RandomExpressions(this.random, plan.schema).condition();
    const passes = (row) => evaluate(row) === true;
    return after(plan, `filter(${text})`, {
      query: plan.query.filter(passes),
      rows: plan.rows.filter(passes),
    });
  }

  async map(plan) {
    const names = this.#columns(plan);
    const types = pickColumns(await plan.query.schema(), names);
    const query = plan.query.map((row) => pickColumns(row, names), types);
    return this.#keep(plan, names, `map(to ${quoted(names)})`, query);
  }

  async flatMap(plan) {
    const [column] = this.#columns(plan, 1);
    const copies = (row) => Array(oracle.keyText(row[column]).length % 3).fill(row);
    return after(plan, `flatMap(0 to 2 copies, by ${column})`, {
      query: plan.query.flatMap(copies, await plan.query.schema()),
      rows: plan.rows.flatMap(copies),
    });
  }

  /** Keeps every other row, and may leave the rest of its input unread. */
  async transform(input) {
    const plan = this.#inOrder(input);
    const end = this.random.below(2 * plan.rows.length + 1);
    async function* alternate(rows) {
      let position = 0;
      for await (const row of rows) {
        if (position === end) return;
        if (position++ % 2 === 0) yield row;
      }
    }
    return after(plan, `transform(every other row of the first ${end})`, {
      query: plan.query.transform(alternate, await plan.query.schema()),
      rows: plan.rows.slice(0, end).filter((row, position) => position % 2 === 0),
    });
  }

  #summary(plan, keys, aggregateOf) {
    const { random, sources } = this;
    const columns = Object.fromEntries(
      times(random.between(1, 5), () => [sources.newName(), aggregateOf(random, plan)]),
    );
    const grouped = keys.length === 0 ? plan.query : plan.query.groupBy(...keys);
    const results = mapValues(columns, ({ kind }) => ({ kind }));
    return after(plan, `groupBy(${quoted(keys)}).aggregate((r) => ({ ${listed(columns)} }))`, {
      query: grouped.aggregate((r) => mapValues(columns, ({ build }) => build(r))),
      schema: { ...pickColumns(plan.schema, keys), ...results },
      rows: oracle.group(plan.rows, keys, (rows) => mapValues(columns, (c) => c.evaluate(rows))),
      ordered: false,
    });
  }

  #groupKeys(plan) {
    return this.random.oneIn(5) ? [] : this.#columns(plan, 3);
  }

  /** Part of the plan itself, or a source with its columns in another order and narrower types. */
  async #sibling(plan) {
    const { random, sources } = this;
    if (random.oneIn(4)) return this.where(plan);
    const names = Object.keys(plan.schema);
    const columnFor = (name) => {
      const { kind } = plan.schema[name];
      return [name, sources.column(random.oneIn(3) ? (NARROWER[kind] ?? kind) : kind)];
    };
    const columns = Object.fromEntries(names.toReversed().map(columnFor));
    const source = await sources.any(sources.data(columns, sources.length(0)));
    return { ...source, rows: source.rows.map((row) => pickColumns(row, names)) };
  }

  /** An order as the oracle's `keys`, as the engine's `terms`, and as `text`. */
  #order(plan, columns) {
    // Where the input's order is unspecified, so is that of ties: leave none.
    const tieBreakers = plan.ordered ? [] : Object.keys(plan.schema);
    const names = columns ?? [...new Set([...this.#columns(plan, 3), ...tieBreakers])];
    const keys = names.map((column) => ({
      column,
      kind: plan.schema[column].kind,
      descending: this.random.oneIn(2),
      nullsFirst: this.random.oneIn(3),
    }));
    const terms = keys.map(({ column, descending, nullsFirst }) =>
      (descending ? desc : asc)(column, { nulls: nullsFirst ? 'first' : 'last' }),
    );
    const texts = keys.map(
      (k) => `${k.descending ? 'desc' : 'asc'}('${k.column}'${k.nullsFirst ? ', nullsFirst' : ''})`,
    );
    return { keys, terms, text: texts.join(', ') };
  }

  #sorted(plan, order) {
    return after(plan, `orderBy(${order.text})`, {
      query: plan.query.orderBy(...order.terms),
      rows: oracle.sort(plan.rows, order.keys),
      ordered: true,
    });
  }

  #inOrder(plan) {
    return plan.ordered ? plan : this.orderBy(plan);
  }

  #keep(plan, names, text, query) {
    const rows = plan.rows.map((row) => pickColumns(row, names));
    return after(plan, text, { query, schema: pickColumns(plan.schema, names), rows });
  }

  #columns(plan, most) {
    return this.random.some(Object.keys(plan.schema), most);
  }
}
