/** Each misuse of JavaScript on an expression: what was done, and what to write instead. */
const MISUSES = {
  '&&': ['&&', 'x.and(y)'],
  '||': ['||', 'x.or(y), or x.coalesce(y) for a default'],
  '??': ['??', 'x.coalesce(y)'],
  '!': ['!', 'x.not(), or x.isNull()'],
  equality: ['=== or !==', 'x.eq(y), x.ne(y) or x.isNull()'],
  branch: ['? :, if or another branch', 'when(condition, a, b)'],
  coercion: [
    'an operator such as > or +',
    'x.gt(y), x.gte(y), x.lt(y), x.lte(y), x.eq(y), x.add(y), x.sub(y), x.mul(y), x.div(y) or x.mod(y)',
  ],
} as const;

export type Misuse = keyof typeof MISUSES;

/** `code` is the offending source text, where it is known. */
export function operatorError(misuse: Misuse, code?: string): TypeError {
  const [operator, advice] = MISUSES[misuse];
  const place = code === undefined ? '' : `, as in \`${code}\``;
  return new TypeError(
    `JavaScript cannot apply ${operator} to an expression${place}; write ${advice}`,
  );
}
