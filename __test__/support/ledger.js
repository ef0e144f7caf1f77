// An endless, repeatable history of commits, so that a parent can tell what a file should hold
// after its writer was stopped. Child programs import this, so it must not import ava.

import { types } from 'spillway';
import { Random, times } from './data.js';

const Entry = { id: types.int(), step: types.int(), text: types.string() };
const IDS = 1200;

export async function openLedger(db) {
  const indexes = { byStep: { on: ['step'] } };
  return {
    db,
    entries: await db.table('entries', Entry, { key: 'id', indexes }),
    marks: (await db.largeList('marks', { owner: types.int(), element: types.int() })).of(0),
  };
}

/** Every step is one commit and leaves a row with its number, so the greatest names the state. */
function stepOf(step) {
  const random = new Random(step);
  const kind = random.pick(['one', 'one', 'one', 'one', 'few', 'bulk', 'transaction']);
  const length = { one: 1, few: 8, bulk: 120, transaction: 30 }[kind];
  const entry = () => ({
    id: random.below(IDS),
    step,
    text: `${step}`.padEnd(random.below(6000), '.'),
  });
  return { kind, rows: times(length, entry), cleared: random.below(IDS) };
}

export async function lastStep({ entries }) {
  return (await entries.aggregate((r) => ({ step: r.step.max() })).first()).step ?? 0;
}

function commit({ db, entries, marks }, step) {
  const { kind, rows, cleared } = stepOf(step);
  if (kind === 'one') return entries.upsert(rows[0]);
  if (kind !== 'transaction') return entries.upsertMany(kind === 'few' ? rows : rows.values());
  return db.transaction(async () => {
    await entries.deleteWhere((r) => r.id.between(cleared, cleared + 100));
    await marks.add(step);
    await Promise.all(rows.map((row) => entries.upsert(row)));
  });
}

/** Carries on from what the file holds. Single rows go several at a time, to share commits. */
export async function commitForever(ledger, acknowledge, { compacting = true } = {}) {
  const pending = [];
  for (let step = (await lastStep(ledger)) + 1; ; step++) {
    const single = stepOf(step).kind === 'one';
    if (!single) await Promise.all(pending.splice(0));
    pending.push(commit(ledger, step).then(() => acknowledge(step)));
    if (!single || step % 4 === 0) await Promise.all(pending.splice(0));
    if (compacting && step % 40 === 0) await ledger.db.compact();
    if (step % 40 === 20) {
      await ledger.entries.dropIndex('byStep');
      await openLedger(ledger.db);
    }
  }
}

export class LedgerModel {
  step = 0;
  marks = [];
  #entries = new Map();

  get entries() {
    return [...this.#entries.values()].toSorted((a, b) => a.id - b.id);
  }

  advanceTo(last) {
    while (this.step < last) {
      const { kind, rows, cleared } = stepOf(++this.step);
      if (kind === 'transaction') {
        for (let id = cleared; id <= cleared + 100; id++) this.#entries.delete(id);
        this.marks.push(this.step);
      }
      for (const row of rows) this.#entries.set(row.id, row);
    }
  }
}
