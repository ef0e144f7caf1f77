// What a cursor should do, over an array, and a random walk that holds a real one to it.

import assert from 'node:assert/strict';

class ModelCursor {
  position = 0;
  #length;
  #last;
  #mark;

  constructor(length) {
    this.#length = length;
  }

  hasNext() {
    return this.position < this.#length;
  }

  /** The index of the next row, or undefined at the end. */
  next() {
    return this.hasNext() ? (this.#last = this.position++) : undefined;
  }

  mark() {
    this.#mark = this.#last ?? this.#mark;
  }

  reset() {
    if (this.#mark === undefined) return;
    this.position = this.#mark;
    this.#last = undefined;
  }
}

/** Takes `moves` random moves, each of up to `reach` rows, and then reads to the end. */
export async function walk(cursor, { length, rowAt, random, moves, reach }) {
  const model = new ModelCursor(length);
  async function read(rows) {
    for (let i = 0; i < rows; i++) {
      const [step, at] = [await cursor.next(), model.next()];
      assert.deepEqual(step, {
        value: at === undefined ? undefined : rowAt(at),
        done: at === undefined,
      });
      assert.equal(cursor.hasNext(), model.hasNext(), `hasNext at ${model.position}`);
      if (step.done) return;
    }
  }
  for (let move = 0; move < moves; move++) {
    const action = random.pick(['read', 'read', 'read', 'mark', 'reset']);
    if (action === 'read') await read(random.between(1, random.pick([1, 3, 40, reach])));
    else for (const each of [cursor, model]) each[action]();
    assert.equal(cursor.hasNext(), model.hasNext(), `hasNext after ${action} at ${model.position}`);
  }
  await read(Infinity);
}
