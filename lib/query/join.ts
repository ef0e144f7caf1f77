import { joinConditionFrom } from '../expression/callback.js';
import type { Columns, Condition } from '../expression/expr.js';
import * as check from '../options.js';
import { JOIN_ALGORITHMS, type JoinAlgorithm, type JoinKind, type Step } from '../plan.js';
import { columnName, type Name, type Schema } from '../schema.js';
import type { CheckedPlan } from './describe.js';
import type { AsSchema, ByColumn, CommonColumn, KnownName, Nullable, Without } from './shapes.js';

/** How two queries are joined. */
export interface JoinOptions<
  On = JoinKeys,
  How extends JoinKind = JoinKind,
  Suffix extends string = string,
> {
  /**
   * The keys: `'id'`, `['a', 'b']`, or left names to right ones, as in `{ customer: 'cid' }`. Or any
   * condition: `(l, r) => l.at.between(r.from, r.to)`.
   */
  on: On;
  /** `'inner'` by default. `'semi'` and `'anti'` keep the left rows with and without a match. */
  kind?: How;
  /** Added to the name of each right column that clashes with a left one. */
  suffix?: Suffix;
  /** Forces an algorithm. `'hash'`, `'sort-merge'` and `'index'` need at least one equality. */
  using?: JoinAlgorithm;
  /** For `'block-nested-loop'`: the left pages in a block. By default, as many as fit. */
  blockPages?: number;
}

export type JoinKeys = string | readonly string[] | Readonly<Record<string, string>>;

export type JoinCondition<L extends Schema, R extends Schema> = (
  left: Columns<L>,
  right: Columns<R>,
) => Condition;

/** `On`, with each name held to the columns that its side has. */
export type ValidKeys<L, R, On> = On extends string
  ? Name<L> & Name<R>
  : On extends readonly string[]
    ? readonly (Name<L> & Name<R>)[]
    : ByColumn<L, On, Name<R>>;

/** The keys that have one name on both sides, and so appear once. */
type SharedKey<On> = On extends string
  ? On
  : On extends readonly (infer C)[]
    ? C
    : { [C in keyof On]: On[C] extends C ? C : never }[keyof On];

type Clash<L, R, On> = Exclude<KnownName<L> & KnownName<R>, SharedKey<On>> & string;

/** Makes a clash of names a compile error, unless a suffix resolves it. */
export type NoClash<L, R, On, How, Suffix> = [How, Suffix] extends [
  Exclude<JoinKind, 'semi' | 'anti'>,
  '',
]
  ? [Clash<L, R, On>] extends [never]
    ? unknown
    : Record<`both sides have the column ${Clash<L, R, On>}: rename it or give a suffix`, never>
  : unknown;

/** A side's columns are null in the rows that only the other side has. */
type Side<S, How, PaddedIn> = [How & PaddedIn] extends [never] ? S : Nullable<S>;

type KeyColumn<Left, Right, How> = How extends 'inner' | 'left'
  ? Left
  : How extends 'right'
    ? Right
    : CommonColumn<Left | Right>;

type Suffixed<R, Clashing, Suffix extends string> = {
  [C in keyof R as C extends Clashing & string ? `${C}${Suffix}` : C]: R[C];
};

export type Joined<L, R, On, How, Suffix extends string> = AsSchema<
  [How] extends ['semi' | 'anti']
    ? L
    : { [C in SharedKey<On> & keyof L & keyof R]: KeyColumn<L[C], R[C], How> } & Side<
        Without<L, SharedKey<On>>,
        How,
        'right' | 'full'
      > &
        Side<Suffixed<Without<R, SharedKey<On>>, Clash<L, R, On>, Suffix>, How, 'left' | 'full'>
>;

export function joinStep(left: CheckedPlan, right: CheckedPlan, options: unknown): Step {
  const {
    on,
    kind = 'inner',
    suffix = null,
    using = null,
    blockPages = null,
  } = check.checkOptions('join', options, {
    on: (value, name) => (typeof value === 'function' ? value : keyPairs(value, name)),
    kind: check.oneOf('inner', 'left', 'right', 'full', 'semi', 'anti'),
    suffix: check.string,
    using: check.oneOf(...JOIN_ALGORITHMS),
    blockPages: check.integer(1),
  });
  if (blockPages !== null && using !== 'block-nested-loop') {
    throw new TypeError(`the option "blockPages" of join needs using: 'block-nested-loop'`);
  }
  const join = { right: right.plan, kind, suffix, using, blockPages };
  if (typeof on === 'function') {
    const condition = joinConditionFrom(on, left.fields, right.fields);
    return { join: { ...join, on: [], condition } };
  }
  if (!on?.length)
    throw new TypeError('join needs at least one key, or a condition, in the option "on"');
  return { join: { ...join, on, condition: null } };
}

function keyPairs(on: unknown, name: string): [string, string][] {
  const shared = typeof on === 'string' ? [on] : on;
  if (typeof shared !== 'object') {
    const expected = "a key such as 'id', ['a', 'b'] or { customer: 'cid' }, or a condition";
    throw check.wrongType(name, expected, on);
  }
  const pairs = Array.isArray(shared) ? shared.map((key) => [key, key]) : check.entries(on, name);
  return pairs.map(([left, right]) => [columnName(left), columnName(right)]);
}
