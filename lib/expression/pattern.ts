// JavaScript's regular expressions in the syntax of Rust's regex crate, which the engine runs.
// The two agree on groups, alternatives and quantifiers. What stands between those are atoms.

import { Memo } from '../memo.js';
import * as check from '../options.js';
import { firstAtom, translateAtom, whyUntranslatable } from './pattern-atoms.js';
import { repeatsEmptyChoice } from './pattern-loops.js';

type Method = 'matches' | 'split';

// `instanceof` would refuse values from another realm, such as a test runner's sandbox.
export const { isRegExp } = process.getBuiltinModule('node:util').types;

const patterns = new Memo<string>();

/** A string is read with the `u` flag, if it is valid with it. */
export function toPattern(pattern: unknown, method: Method): string {
  const regExp = isRegExp(pattern) ? pattern : compile(pattern, `the argument of ${method}`);
  return patterns.get(`${method} ${regExp}`, () => translate(regExp, method));
}

function compile(source: unknown, name: string): RegExp {
  if (typeof source !== 'string') throw check.wrongType(name, 'a RegExp or a string', source);
  try {
    return new RegExp(source, 'u');
  } catch {
    try {
      return new RegExp(source);
    } catch (cause) {
      throw new TypeError(`${name} is not valid: ${(cause as Error).message}`, { cause });
    }
  }
}

const UNSUPPORTED: [RegExp, string][] = [
  [/^\(\?<?[=!]/, 'lookahead or lookbehind'],
  [/^\\(?:[1-9]|k<)/, 'a backreference'],
  [/^\(\?[^:<]/, 'flags on a group'],
  [/^\\c(?![A-Za-z])/, '\\c without a letter'],
];
const CAPTURE = /^\((?!\?:)/;

const STRUCTURE: [RegExp, (token: string) => string][] = [
  [/^\((?:\?:|\?<[^>]*>)?/, () => '(?:'],
  [/^(?:[)|^$]|(?:[*+?]|\{\d+(?:,\d*)?\})\??)/, (same) => same],
  [/^\\[bB]/, (boundary) => `(?-u:${boundary})`],
];

function translate(regExp: RegExp, method: Method): string {
  const refuse = (what: string) =>
    new TypeError(`${method} cannot take ${regExp}, which has ${what}`);
  const tokens: string[] = [];
  let translated = '';
  for (let rest = regExp.source; rest !== '';) {
    const refusal = whyRefused(rest, regExp.flags, method);
    if (refusal) throw refuse(refusal);
    const [token, translation] = firstToken(rest, regExp.flags);
    tokens.push(token);
    translated += translation;
    rest = rest.slice(token.length);
  }
  if (method === 'split' && repeatsEmptyChoice(tokens)) {
    throw refuse('a repeated group that may prefer to match nothing; make it match something');
  }
  const anchor = regExp.sticky && method === 'matches' ? '\\A' : '';
  return `${anchor}(?${regExp.multiline ? 'mR' : ''}:${translated})`;
}

/** What is wrong with the first token of `source`, if anything. */
function whyRefused(source: string, flags: string, method: Method): string | undefined {
  const unsupported = UNSUPPORTED.find(([token]) => token.test(source));
  if (unsupported) return unsupported[1];
  // JavaScript would put what the group captures among the parts.
  if (method === 'split' && CAPTURE.test(source)) return 'a capturing group; write (?:…)';
  return whyUntranslatable(firstAtom(source, flags), flags);
}

function firstToken(source: string, flags: string): [token: string, translation: string] {
  for (const [kind, translateToken] of STRUCTURE) {
    const token = kind.exec(source)?.[0];
    if (token) return [token, translateToken(token)];
  }
  const atom = firstAtom(source, flags);
  return [atom, translateAtom(atom, flags)];
}
