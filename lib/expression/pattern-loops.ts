// When a round of a loop matches nothing, JavaScript looks for another way through that round, and
// the engine leaves the loop. Both find a match at the same places, but its length may differ.

/** What is known of a group, as far as it has been read. */
class Group {
  /** Whether it has an alternative or a lazy quantifier, and so may try an empty match first. */
  hasChoice = false;
  hasEmptyBranch = false;
  /** For each term of the current branch, whether it can match nothing. */
  terms: boolean[] = [];

  get canBeEmpty(): boolean {
    return this.hasEmptyBranch || this.terms.every(Boolean);
  }
}

const QUANTIFIER = /^(?:[*+?]|\{\d+(?:,\d*)?\})\??$/;
const EXACT_COUNT = /^\{\d+\}/;
const OPTIONAL = /^(?:[*?]|\{0+\D)/;
const ASSERTION = /^(?:[$^]|\\[bB])$/;

/** Whether a valid pattern repeats a group that may prefer to match nothing. */
export function repeatsEmptyChoice(tokens: string[]): boolean {
  const open = [new Group()];
  let justClosed: Group | undefined;
  for (const token of tokens) {
    const group = open.at(-1)!;
    if (QUANTIFIER.test(token)) {
      if (justClosed?.canBeEmpty && justClosed.hasChoice && !EXACT_COUNT.test(token)) return true;
      group.terms.push(group.terms.pop()! || OPTIONAL.test(token));
      group.hasChoice ||= token.length > 1 && token.endsWith('?');
    } else if (token === '|') {
      group.hasEmptyBranch = group.canBeEmpty;
      group.hasChoice = true;
      group.terms = [];
    } else if (token === ')') {
      const outer = open.at(-2)!;
      outer.terms.push(group.canBeEmpty);
      outer.hasChoice ||= group.hasChoice;
    } else if (token.startsWith('(')) {
      open.push(new Group());
    } else {
      group.terms.push(ASSERTION.test(token));
    }
    justClosed = token === ')' ? open.pop() : undefined;
  }
  return false;
}
