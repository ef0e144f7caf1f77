import { conditionFrom } from '../expression/callback.js';
import type { FrameValue } from '../native.js';
import type { ExprNode, Field, Plan, Source, Step } from '../plan.js';
import { collectRows, mayReadAtOnce } from '../query/execute.js';

import { desc } from '../query/order.js';
import { paced } from '../run/pacing.js';
import type { RunOptions } from '../run/run.js';
import { OWNER, VALUE } from './definition.js';
import { allOf, comparison, keyBound } from './expressions.js';
import { valueCheck } from './key.js';
import { RowReader } from './row-reader.js';
import { RowWriter } from './row-writer.js';
import { fieldsOf, type StoredTable } from './stored-table.js';

/** A stretch of one owner's elements. An end is a prefix of the key, and open if it is empty. */
export interface Span {
  owner: FrameValue;
  from: FrameValue[];
  to: FrameValue[];
}

/** Which elements of a span to give. */
export interface Choice extends RunOptions {
  where?: unknown;
  limit?: number;
  reverse?: boolean;
}

/** A large list's table, seen an owner at a time. All the owners' lists share one of these. */
export class Elements {
  readonly table: StoredTable;
  /** The columns of an element. */
  readonly fields: Field[];
  readonly reader: RowReader;
  readonly writer: RowWriter;
  readonly checkOwner: (owner: unknown) => FrameValue;
  /** Whether an element is the value of a column, rather than a row. */
  readonly isBare: boolean;
  readonly #source: Source;

  constructor(table: StoredTable) {
    const [owner, ...columns] = table.columns;
    this.table = table;
    this.fields = fieldsOf(columns);
    this.isBare = table.kind === 'valueList';
    this.reader = new RowReader(table, columns);
    this.writer = new RowWriter(table, this.isBare ? 'bare' : 'exact', 1);
    this.checkOwner = valueCheck(owner!, 'the owner');
    this.#source = table.source(table.columns, this.writer.key.columns);
  }

  /** The element that a row holds. */
  readonly elementOf = (row: object): unknown => (this.isBare ? Reflect.get(row, VALUE) : row);

  /** One end of a span, as the user gave it. `open` is the number that stands for no end. */
  end(key: unknown, open: number): FrameValue[] {
    const isOpen =
      key === undefined ||
      (key === open && !this.writer.key.columns[0]!.type.kind.startsWith('float'));
    return isOpen ? [] : this.writer.key.prefix(key);
  }

  condition({ owner, from, to }: Span): ExprNode {
    const { columns } = this.writer.key;
    const isOwned = comparison('eq', this.table.columns[0]!, owner);
    return allOf([isOwned, ...keyBound('gt', columns, from), ...keyBound('lt', columns, to)]);
  }

  plan(span: Span, { where, limit, reverse }: Choice = {}): Plan {
    const steps: Step[] = [{ where: this.condition(span) }];
    if (where) steps.push({ where: conditionFrom('where', where, this.fields) });
    if (reverse) steps.push({ orderBy: this.table.key.map(({ name }) => desc(name)) });
    if (limit !== undefined) steps.push({ limit });
    return { source: this.#source, steps: [...steps, { omit: [OWNER] }] };
  }

  async read(span: Span, choice: Choice): Promise<unknown[]> {
    const rows = await this.#rows(span, choice);
    return this.isBare ? rows.map(this.elementOf) : rows;
  }

  #rows(span: Span, choice: Choice): Promise<object[]> {
    const { connection } = this.table;
    const { where, limit = Infinity, reverse = false } = choice;
    if (!where && mayReadAtOnce(connection, choice)) {
      const rows = this.reader.range(
        [span.owner, ...span.from],
        [span.owner, ...span.to],
        limit,
        reverse,
      );
      if (rows) return connection.read(paced(rows));
    }
    return collectRows(connection, this.plan(span, choice), this.fields, choice);
  }
}
