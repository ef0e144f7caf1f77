const CAPACITY = 256;

/** Remembers what was costly to make. It forgets the oldest entry, so it never grows unbounded. */
export class Memo<T> {
  readonly #entries = new Map<string, T>();

  get(key: string, make: () => T): T {
    const known = this.#entries.get(key);
    if (known !== undefined) return known;
    if (this.#entries.size === CAPACITY) this.#entries.delete(this.#entries.keys().next().value!);
    const made = make();
    this.#entries.set(key, made);
    return made;
  }
}
