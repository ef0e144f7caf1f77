// An atom stands for one character: a literal, an escape, a class or the dot. JavaScript and Rust
// differ on nearly all of them, and on case folding. So an atom is tried here on every character,
// and goes to the engine as the ranges of code points that it matched.

import { Memo } from '../memo.js';

type Range = [first: number, last: number];

const BASIC: Range[] = [
  [0, 0xd7ff],
  [0xe000, 0xffff],
];
const ASTRAL: Range = [0x10000, 0x10ffff];

const SURROGATE_PAIR = /\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}/g;
const SURROGATE = /\\u[dD][89a-fA-F][\da-fA-F]{2}|\p{Surrogate}/u;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[A-Za-z]|0[0-7]{0,2}|[^])/;
const CHARACTER = new RegExp(`^(?:${SURROGATE_PAIR.source}|${ESCAPE.source}|[^])`, 'u');

function isUnicode(flags: string): boolean {
  return /[uv]/.test(flags);
}

/** The atom at the start of `source`, which is valid with `flags`. */
export function firstAtom(source: string, flags: string): string {
  if (source.startsWith('[')) return firstClass(source, flags.includes('v'));
  const braced = isUnicode(flags) ? /^\\[pPu]\{[^}]*\}/.exec(source) : null;
  return (braced ?? CHARACTER.exec(source)!)[0];
}

function firstClass(source: string, mayNest: boolean): string {
  let end = 1;
  for (let depth = 1; depth > 0; end++) {
    if (source[end] === '\\') end++;
    else if (source[end] === ']') depth--;
    else if (source[end] === '[' && mayNest) depth++;
  }
  return source.slice(0, end);
}

/** What keeps an atom from being a set of code points, if anything. */
export function whyUntranslatable(atom: string, flags: string): string | undefined {
  if (!isUnicode(flags) && SURROGATE.test(atom.replaceAll(SURROGATE_PAIR, ''))) {
    return 'half of a surrogate pair; write \\u{…}, with the u flag';
  }
  if (!isUnicode(flags) && namesAstral(atom, flags) && !isValid(atom, 'u')) {
    return 'a class that needs the u flag';
  }
  // A class can be negated only if each of its members is one character.
  if (flags.includes('v') && /^\[|^\\p/.test(atom) && !isValid(`[^${atom}]`, 'v')) {
    return 'a class of strings';
  }
  return undefined;
}

function isValid(source: string, flags: string): boolean {
  try {
    return Boolean(new RegExp(source, flags));
  } catch {
    return false;
  }
}

/** Whether the atom may tell one astral character from another. */
function namesAstral(atom: string, flags: string): boolean {
  if (isUnicode(flags) && /\\[pPu]\{/.test(atom)) return true;
  return /[\u{10000}-\u{10ffff}]/u.test(atom) || atom.search(SURROGATE_PAIR) >= 0;
}

const translations = new Memo<string>();

export function translateAtom(atom: string, flags: string): string {
  const isLiteral = /^[^.[\\]/.test(atom) && atom.isWellFormed() && !flags.includes('i');
  if (isLiteral) return escaped(atom.codePointAt(0)!);
  const relevant = flags.replace(/[^isuv]/g, '');
  return translations.get(`${relevant} ${atom}`, () => {
    const ranges = rangesOf(atom, relevant).map((range) => range.map(escaped).join('-'));
    return ranges.length > 0 ? `[${ranges.join('')}]` : '[a&&b]';
  });
}

function escaped(codePoint: number): string {
  return `\\x{${codePoint.toString(16)}}`;
}

/** An astral character counts as one even without the `u` flag. */
function rangesOf(atom: string, flags: string): Range[] {
  const isParticular = namesAstral(atom, flags);
  const runs = new RegExp(
    `(?:${atom})+`,
    `g${flags}${isParticular && !isUnicode(flags) ? 'u' : ''}`,
  );
  const ranges = BASIC.flatMap((range) => matchedIn(range, runs));
  if (isParticular) return [...ranges, ...matchedIn(ASTRAL, runs)];
  return runs.test(String.fromCodePoint(ASTRAL[0])) ? [...ranges, ASTRAL] : ranges;
}

function matchedIn(range: Range, runs: RegExp): Range[] {
  const [first, width] = [range[0], String.fromCodePoint(range[0]).length];
  return Array.from(charactersIn(range).matchAll(runs), ({ 0: run, index }) => [
    first + index / width,
    first + (index + run.length) / width - 1,
  ]);
}

const alphabets = new Memo<string>();

function charactersIn([first, last]: Range): string {
  const AT_ONCE = 4096;
  return alphabets.get(String(first), () => {
    const pieces = [];
    for (let start = first; start <= last; start += AT_ONCE) {
      const codePoints = [];
      for (let at = start; at <= last && at < start + AT_ONCE; at++) codePoints.push(at);
      pieces.push(String.fromCodePoint(...codePoints));
    }
    return pieces.join('');
  });
}
