// Takes a store and its model through the same random history. A subclass supplies the writes and
// the reads; this supplies their interleaving, the transactions and the reopening.

import { open } from 'spillway';
import { Random, times } from './data.js';
import { OPTIONS, assertIdle, newDbPath } from './store.js';
import { Unspecified, assertOutcome, outcomeOf } from './table-model.js';

export class ModelRun {
  #path = newDbPath();
  #history = [];

  constructor(t, seed) {
    this.t = t;
    this.seed = seed;
    this.random = new Random(seed);
    t.teardown(() => this.db?.close());
  }

  /** What a failure prints. */
  get context() {
    const steps = this.#history.length;
    return `seed ${this.seed}, after ${steps} steps:\n${this.#history.slice(-4).join('\n')}`;
  }

  note(text) {
    this.#history.push(text);
  }

  async run(steps) {
    await this.reopen();
    await this.load();
    for (let step = 1; step <= steps; step++) {
      await this.random.pick(this.actions())();
      const { peak, budget } = this.db.stats().memory;
      this.t.true(peak <= budget, `a peak of ${peak} bytes, ${this.context}`);
      await this.checkSome();
      if (step % 15 === 0 || step === steps) await this.#checkEverything();
    }
    await this.reopen();
    await this.#checkEverything();
  }

  actions() {
    return [
      ...times(2, () => () => this.perform(this.smallWrite())),
      ...times(3, () => () => this.perform(this.bulkWrite())),
      ...times(3, () => () => this.#burst()),
      ...times(2, () => () => this.#transaction()),
      () => (this.random.oneIn(4) ? this.#compact() : this.reopen()),
    ];
  }

  /** A write is `{ text, apply, start }`, for the model and the store. Gives the model's outcome. */
  async perform(write) {
    const { expected, checked } = this.#start(write);
    await checked;
    return expected;
  }

  async reopen() {
    this.note('reopen');
    await this.db?.close();
    this.db = await open(this.#path, { ...OPTIONS, threads: this.random.between(1, 4) });
    await this.attach();
  }

  #start({ text, apply, start }) {
    let expected;
    try {
      expected = outcomeOf(apply);
    } catch (error) {
      if (error instanceof Unspecified) return { expected: {} };
      throw error;
    }
    this.note(text);
    return { expected, checked: assertOutcome(this.t, start(), expected, this.context) };
  }

  /** Small writes that are started in one turn take effect in order, and fail one by one. */
  async #burst() {
    const length = this.random.pick([2, 20, 150]);
    await Promise.all(times(length, () => this.#start(this.smallWrite()).checked));
  }

  async #transaction() {
    const { random, t } = this;
    const undo = this.model.savepoint();
    const thrown = random.oneIn(3) ? Object.assign(new Error('undo'), { code: 'THROWN' }) : null;
    const unawaited = [];
    let code;
    this.note('begin');
    const settled = this.db.transaction(async () => {
      for (let left = random.between(1, 8); left > 0 && !code; left--) {
        const small = !random.oneIn(3);
        const { expected, checked } = this.#start(small ? this.smallWrite() : this.bulkWrite());
        code = expected.code;
        if (small && !code && random.oneIn(2)) unawaited.push(checked);
        else await checked;
        if (code || random.oneIn(2)) continue;
        await Promise.all(unawaited);
        await this.checkSome();
      }
      if (code || !thrown) return 'committed';
      await Promise.all(unawaited);
      code = thrown.code;
      throw thrown;
    });
    await settled.catch(() => {});
    await assertOutcome(t, settled, code ? { code } : { value: 'committed' }, this.context);
    await Promise.all(unawaited);
    if (code) undo();
    this.note(code ? 'rollback' : 'commit');
  }

  async #compact() {
    this.note('compact');
    await this.db.compact();
  }

  async #checkEverything() {
    await this.checkAll();
    await this.t.notThrowsAsync(this.db.verify(), this.context);
    assertIdle(this.t, this.db);
  }
}
