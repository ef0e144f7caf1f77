// Invented words and names. Like real ones they vary in length and often share a beginning, which
// matters to any engine that compares or hashes prefixes.

const ONSETS = 'b br c ch d f g gr h j k l m n p r s sh st t tr v w'.split(' ');
const VOWELS = 'a a e e i o o u ai ea'.split(' ');
const CODAS = ['', '', '', '', 'l', 'n', 'r', 's'];
const TOWN_PREFIXES = ['New ', 'San ', 'Port ', 'North ', 'Saint '];
const TOWN_SUFFIXES = ['', '', 'ton', 'burg', 'ville', 'ford', 'field', 'stad'];

export const COUNTRIES = (
  'United States,India,Germany,Brazil,United Kingdom,Japan,France,Canada,Mexico,Italy,Spain,' +
  'Australia,Netherlands,Poland,Sweden,South Korea,Indonesia,Nigeria,Argentina,South Africa,' +
  'Norway,Egypt,Vietnam,Chile,Kenya,Portugal,Ireland,New Zealand,United Arab Emirates,Iceland'
).split(',');

const syllable = (random) => random.pick(ONSETS) + random.pick(VOWELS) + random.pick(CODAS);

export function word(random) {
  return random.chance(0.7) ? syllable(random) : syllable(random) + syllable(random);
}

export function properName(random) {
  const name = syllable(random) + syllable(random);
  return name[0].toUpperCase() + name.slice(1);
}

export function town(random) {
  const prefix = random.chance(0.15) ? random.pick(TOWN_PREFIXES) : '';
  return prefix + properName(random) + random.pick(TOWN_SUFFIXES);
}

/** `size` distinct results of `invent(random)`. */
export function vocabulary(random, size, invent) {
  const entries = new Set();
  while (entries.size < size) entries.add(invent(random));
  return [...entries];
}

export function phrase(random, words, length) {
  let text = random.pick(words);
  for (let count = 1; count < length; count++) text += ` ${random.pick(words)}`;
  return text;
}
