import { crc32 } from 'node:zlib';
import { scramble } from '../data/random.js';

const PRIME = 0x01000193;

/** Enough to make an engine produce the string, and too little to show in its time. */
const glanceAt = (text) => (text.length << 16) | text.charCodeAt(text.length - 1);
const mix = (hash, value) => Math.imul(hash ^ value, PRIME);

/** A count of orders and a checksum of all their fields, which does not depend on their order. */
export class Checksum {
  rows = 0;
  sum = 0;
  #hashText;

  constructor(hashText = glanceAt) {
    this.#hashText = hashText;
  }

  /** One that reads every character, for where time does not count. */
  static thorough() {
    return new Checksum(crc32);
  }

  add({ id, customer, sku, city, amount, placed, note }, owner) {
    const hashText = this.#hashText;
    let hash = mix(mix(mix(mix(0, id), customer), Math.round(amount * 100)), placed);
    hash = mix(mix(mix(hash, hashText(sku)), hashText(city)), hashText(note));
    if (owner !== undefined) hash = mix(hash, hashText(owner));
    this.sum = (this.sum + scramble(hash)) | 0;
    this.rows++;
  }

  addAll(orders) {
    for (const order of orders) this.add(order);
  }
}

/** @param {{ engine: string, checksum: { rows: number, sum: number } }[]} answers */
export function assertSameChecksums(answers) {
  const describe = ({ rows, sum }) => `${rows} rows with the checksum ${sum}`;
  const distinct = new Set(answers.map(({ checksum }) => describe(checksum)));
  if (distinct.size === 1 && answers[0].checksum.rows > 0) return;
  const lines = answers.map(({ engine, checksum }) => `  ${engine}: ${describe(checksum)}`);
  throw new Error(['The answers differ, or are empty:', ...lines].join('\n'));
}
