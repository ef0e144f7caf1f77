// Random queries of a table, each with the rows that the model's scan gives for it.

import { asc, desc } from 'spillway';
import { assertRows } from './compare.js';
import { sort } from './oracle.js';
import { pickColumns, randomCondition, show } from './random-rows.js';
import { RECORD_ID } from './table-model.js';

/** Most orders run one way, which is what a key or an index can serve. */
function randomOrder(random, columns, names) {
  const [descending, mixed, nullsFirst] = [random.oneIn(2), random.oneIn(6), random.oneIn(4)];
  return names.slice(random.oneIn(5) ? random.below(names.length) : 0).map((column) => ({
    column,
    kind: columns[column].kind,
    descending: mixed ? random.oneIn(2) : descending,
    nullsFirst,
  }));
}

const toOrder = ({ column, descending, nullsFirst }) =>
  (descending ? desc : asc)(column, { nulls: nullsFirst ? 'first' : 'last' });

/** `names` are the columns of the key or of an index. */
function randomRead(random, table, model, names) {
  const { columns } = model;
  const all = model.scan();
  let [query, rows, text] = [table, all, 'table'];
  const step = (...next) => ([query, rows, text] = [next[0], next[1], `${text}.${next[2]}`]);

  const ordered = random.oneIn(2);
  if (!ordered || random.oneIn(2)) {
    const condition = randomCondition(random, columns, all, names);
    step(query.where(condition.build), rows.filter(condition.holds), `where(${condition.text})`);
  }
  if (ordered) {
    const order = randomOrder(random, columns, names.slice(0, random.between(1, names.length)));
    step(query.orderBy(...order.map(toOrder)), sort(rows, order), `orderBy(${show(order)})`);
    if (all.length > 0 && random.oneIn(2)) {
      const last = random.pick(rows.length > 0 && !random.oneIn(4) ? rows : all);
      // A record id is not among a row's columns, so it cannot break ties.
      const total = model.key[0] === RECORD_ID ? order : [...order, ...model.keyOrder];
      const later = rows.filter((row) => sort([row, last], total)[0] !== row);
      const given = pickColumns(last, Object.keys(columns));
      step(query.after(given), later, `after(${show(given)})`);
    }
  }
  if (random.oneIn(6)) {
    const n = random.pick([1, 7, 300]);
    step(query.offset(n), rows.slice(n), `offset(${n})`);
  }
  if (random.oneIn(ordered ? 1 : 4) && !random.oneIn(6)) {
    const n = random.pick([0, 1, 3, 20, 100, 1500]);
    step(query.limit(n), rows.slice(0, n), `limit(${n})`);
  }
  const affordable = Object.keys(columns).filter((n) => rows.length < 200 || !columns[n].padding);
  const kept = random.pick([affordable, affordable, names, random.some(affordable)]);
  const selected = rows.map((row) => pickColumns(row, kept));
  step(query.select(...kept), selected, `select(${kept})`);
  return { query, rows, text };
}

/** Reads each query twice, since the second time may find its pages cached. */
export async function assertRandomRead(t, random, table, model, names, context) {
  const { query, rows, text } = randomRead(random, table, model, names);
  const label = `${context}\n${text}`;
  const fail = (error) => t.fail(`${label}\n${error.stack}`);
  assertRows(t, await query.toArray().catch(fail), rows, label);
  t.is(await query.count().catch(fail), rows.length, label);
  if (rows.length <= 300) assertRows(t, await query.toArray().catch(fail), rows, `${label} again`);
}
