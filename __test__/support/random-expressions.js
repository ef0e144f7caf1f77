// Random expressions over a schema of `{ kind, nullable }` columns. Each has the `text` that
// reproduces it, a `build` for the engine and an `evaluate` for the oracle.

import { inspect } from 'node:util';
import { when } from 'spillway';
import { compare } from './oracle.js';
import { NUMBERS, valuesOfKind } from './random-kinds.js';

const COMPARISONS = {
  eq: (order) => order === 0,
  ne: (order) => order !== 0,
  lt: (order) => order < 0,
  lte: (order) => order <= 0,
  gt: (order) => order > 0,
  gte: (order) => order >= 0,
};

const ARITHMETIC = { add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b };

const and = (a, b) => (a === false || b === false ? false : a === null || b === null ? null : true);
const or = (a, b) => (a === true || b === true ? true : a === null || b === null ? null : false);

const unlessNull =
  (apply) =>
  (...values) =>
    values.includes(null) ? null : apply(...values);

const column = (name, { kind }) => ({
  kind,
  text: `r.${name}`,
  build: (r) => r[name],
  evaluate: (row) => row[name],
});

const literal = (value) => ({ text: inspect(value), build: () => value, evaluate: () => value });

function call(kind, method, [subject, ...rest], apply) {
  return {
    kind,
    text: `${subject.text}.${method}(${rest.map((operand) => operand.text).join(', ')})`,
    build: (r) => subject.build(r)[method](...rest.map((operand) => operand.build(r))),
    evaluate: (row) => apply(...[subject, ...rest].map((operand) => operand.evaluate(row))),
  };
}

export class RandomExpressions {
  constructor(random, schema) {
    this.random = random;
    this.columns = Object.entries(schema).map(([name, type]) => column(name, type));
  }

  any(depth = 2) {
    if (this.random.oneIn(4)) return this.condition(depth);
    return this.#value(depth);
  }

  condition(depth = 2) {
    const { random } = this;
    if (depth === 0 || random.oneIn(2)) return this.#comparison(this.#value(depth));
    const [a, b] = [this.condition(depth - 1), this.condition(depth - 1)];
    const not = unlessNull((value) => !value);
    return random.pick([
      call('boolean', 'and', [a, b], and),
      call('boolean', 'or', [a, b], or),
      call('boolean', 'not', [a], not),
    ]);
  }

  /** Two columns of one kind, compared in any way but for equality. */
  inequality(...names) {
    const [a, b] = names.map((name) => this.columns.find(({ text }) => text === `r.${name}`));
    const method = this.random.pick(['ne', 'lt', 'lte', 'gt', 'gte']);
    const holds = unlessNull((x, y) => COMPARISONS[method](compare(x, y, a.kind)));
    const inequality = call('boolean', method, [a, b], holds);
    if (this.random.oneIn(2)) return inequality;
    const [connective, apply] = this.random.pick(Object.entries({ and, or }));
    return call('boolean', connective, [inequality, this.condition(1)], apply);
  }

  #comparison(subject) {
    const { random } = this;
    const order = (a, b) => compare(a, b, subject.kind);
    const operand = () => this.#like(subject);
    const test = (method, operands, apply) =>
      call('boolean', method, [subject, ...operands], apply);
    const holds = (name) => unlessNull((a, b) => COMPARISONS[name](order(a, b)));
    const same = (a, b) => (a === null || b === null ? a === b : order(a, b) === 0);
    const among = unlessNull((a, list) => list.some((b) => same(a, b)));
    const name = random.pick(Object.keys(COMPARISONS));
    return random.pick([
      test(name, [operand()], holds(name)),
      test(name, [operand()], holds(name)),
      test('is', [operand()], same),
      test('isNot', [operand()], (a, b) => !same(a, b)),
      test('isNull', [], (a) => a === null),
      test('isNotNull', [], (a) => a !== null),
      test('in', [literal(random.some(valuesOfKind(subject.kind), 4))], among),
      test('between', [operand(), operand()], (a, low, high) =>
        and(holds('gte')(a, low), holds('lte')(a, high)),
      ),
    ]);
  }

  #value(depth) {
    const { random } = this;
    if (depth === 0 || random.oneIn(3)) return random.pick(this.columns);
    const subject = this.#value(depth - 1);
    if (subject.kind in NUMBERS && !random.oneIn(3)) return this.#arithmetic(subject);
    // A literal could widen the type, and the oracle does not follow types that closely.
    const other = random.pick(this.#columnsOf(subject.kind));
    if (other === undefined) return subject;
    if (random.oneIn(2)) return call(subject.kind, 'coalesce', [subject, other], (a, b) => a ?? b);
    const condition = this.condition(depth - 1);
    return {
      kind: subject.kind,
      text: `when(${condition.text}, ${subject.text}, ${other.text})`,
      build: (r) => when(condition.build(r), subject.build(r), other.build(r)),
      evaluate: (row) => (condition.evaluate(row) ? subject : other).evaluate(row),
    };
  }

  #arithmetic(subject) {
    const { random } = this;
    const kind = { int32: 'int', float32: 'float' }[subject.kind] ?? subject.kind;
    const small = literal((kind === 'bigint' ? BigInt : Number)(random.pick([-3, 2, 5])));
    const method = random.pick(['add', 'sub', 'mul', 'div']);
    if (method === 'div') {
      const divide = unlessNull((a, b) => Number(a) / Number(b));
      return call('float', 'div', [subject, small], divide);
    }
    const operand = method === 'mul' ? small : this.#like(subject);
    return call(kind, method, [subject, operand], unlessNull(ARITHMETIC[method]));
  }

  #columnsOf(kind) {
    return this.columns.filter((candidate) => candidate.kind === kind);
  }

  /** A column or a literal that can stand beside `subject`. */
  #like({ kind }) {
    const columns = this.#columnsOf(kind);
    if (columns.length > 0 && this.random.oneIn(3)) return this.random.pick(columns);
    return literal(this.random.pick(valuesOfKind(kind)));
  }
}
