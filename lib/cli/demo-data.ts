// A seeded shop: the same customers and orders on every run.

import { t, type Row } from '../index.js';

export const Customer = { cid: t.int32(), name: t.string(), country: t.string() };

export const Order = {
  id: t.int(),
  customer: t.int32(),
  amount: t.float(),
  placed: t.int(),
  note: t.string(),
};

const FIRST_NAMES = ['Ada', 'Bo', 'Chen', 'Dara', 'Emil', 'Femi', 'Gita', 'Hugo', 'Ines', 'Jun'];
const LAST_NAMES = ['Abe', 'Berg', 'Costa', 'Diallo', 'Evans', 'Fox', 'Gupta', 'Haddad', 'Ito'];
const COUNTRIES = ['Brazil', 'Canada', 'India', 'Japan', 'Kenya', 'Norway', 'Peru', 'Spain'];
const NOTES = [
  'leave the parcel with the neighbour at number nine',
  'gift wrap, and keep the receipt out of the box',
  'ring twice and wait, as the dog is loud but kind',
  'deliver to the loading bay behind the main building',
];

const FIRST_SECOND = Date.UTC(2030, 0, 1) / 1000;
const SECONDS_IN_YEAR = 365 * 24 * 60 * 60;

export function* customers(count: number): Generator<Row<typeof Customer>> {
  const random = new Random(1);
  for (let cid = 0; cid < count; cid++) {
    const name = `${random.pick(FIRST_NAMES)} ${random.pick(LAST_NAMES)}`;
    yield { cid, name, country: random.pick(COUNTRIES) };
  }
}

export function* orders(count: number, customerCount: number): Generator<Row<typeof Order>> {
  const random = new Random(2);
  for (let id = 0; id < count; id++) {
    yield {
      id,
      customer: random.below(customerCount),
      amount: random.below(100_000) / 100,
      placed: FIRST_SECOND + random.below(SECONDS_IN_YEAR),
      note: random.pick(NOTES),
    };
  }
}

/** Marsaglia's xorshift, since `Math.random` takes no seed. */
class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b9);
  }

  below(bound: number): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) % bound;
  }

  pick(choices: string[]): string {
    return choices[this.below(choices.length)]!;
  }
}
