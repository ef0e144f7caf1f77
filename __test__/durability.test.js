// However a writer is stopped, the file holds exactly the commits up to some point, which include
// all that were acknowledged. SPILLWAY_KILLS sets the number of kills: 500 for a full run.

import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { open } from 'spillway';
import { runProgram, startProgram } from './support/child.js';
import { assertRows } from './support/compare.js';
import { Random, Wide, times, wideRow, wideRows } from './support/data.js';
import { filesBeside } from './support/files.js';
import { LedgerModel, lastStep, openLedger } from './support/ledger.js';
import { OPTIONS as options, newDbPath, openFile } from './support/store.js';

const KILLS = Number(process.env.SPILLWAY_KILLS ?? 30);
const KILLS_OF_A_FILE = 15;
const withUlimit = process.platform === 'win32' ? test.serial.skip : test.serial;

/** Kills a writer `delay` ms after it has printed `lines` lines. Gives its last acknowledgement. */
async function killWriter(t, path, lines, delay) {
  const child = startProgram('commit-forever.js', { path, options });
  const closed = once(child, 'close');
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  while (printed.split('\n').length <= lines && child.exitCode === null && !child.signalCode) {
    await Promise.race([once(child.stdout, 'data'), closed]);
  }
  await setTimeout(delay);
  child.kill('SIGKILL');
  const [, signal] = await closed;
  t.is(signal, 'SIGKILL', 'the writer should not have stopped by itself');
  return Math.max(...printed.split('\n').map(Number));
}

async function assertWholeCommits(t, path, model, acknowledged, label) {
  const db = await open(path, options);
  try {
    await t.notThrowsAsync(db.verify(), label);
    const ledger = await openLedger(db);
    const step = await lastStep(ledger);
    t.true(step >= Math.max(acknowledged, model.step), `${label}: step ${step} of ${acknowledged}`);
    model.advanceTo(step);
    assertRows(t, await ledger.entries.toArray(), model.entries, label);
    t.deepEqual(await ledger.marks.scan(), model.marks, label);
  } finally {
    await db.close();
  }
  t.deepEqual(filesBeside(path), ['data.db'], label);
}

test.serial(`${KILLS} kills lose no acknowledged commit, and show no partial one`, async (t) => {
  t.timeout(60_000 + KILLS * 5000);
  const random = new Random(1);
  let [path, model, acknowledged] = [];
  for (let kill = 0; kill < KILLS; kill++) {
    const isNew = kill % KILLS_OF_A_FILE === 0;
    if (isNew) [path, model, acknowledged] = [newDbPath(), new LedgerModel(), 0];
    // The first line comes before the file is opened, so some kills land as it is made or recovered.
    const lines = isNew || random.oneIn(5) ? 1 : random.between(2, 30);
    acknowledged = Math.max(acknowledged, await killWriter(t, path, lines, random.below(20)));
    // Now and then the next writer is the first to open what the last one left.
    if (random.oneIn(4) && (kill + 1) % KILLS_OF_A_FILE !== 0 && kill + 1 < KILLS) continue;
    await assertWholeCommits(t, path, model, acknowledged, `kill ${kill}`);
  }
});

test.serial(
  'the process and the files outlive 200 workers terminated as they commit',
  async (t) => {
    const paths = times(4, newDbPath);
    const acknowledged = await runProgram('terminated-writers.js', { paths, workers: 50, options });
    for (const [i, path] of paths.entries()) {
      t.true(acknowledged[i] > 0);
      await assertWholeCommits(t, path, new LedgerModel(), acknowledged[i], `file ${i}`);
    }
  },
);

withUlimit('a full disk is IO, keeps earlier commits, and leaves no partial backup', async (t) => {
  const [path, backup] = [newDbPath(), { of: newDbPath(), to: newDbPath() }];
  const larger = await openFile(t, backup.of);
  await (await larger.table('wide', Wide)).insertMany(wideRows());
  await larger.close();

  // The budget is large enough for no spill to fail first.
  const input = { path, backup, options: { ...options, memory: '256MiB' } };
  const result = await runProgram('full-database.js', input, { ulimit: '-f 12000' });
  const { acknowledged } = result;
  t.like(result, { bulk: 'IO', transaction: 'IO', afterwards: 1, small: 'IO', copy: 'IO' });
  t.like(result, { readable: acknowledged, verify: 'finished' });
  t.true(acknowledged > 1, 'the space of the failed writes should be used again');
  t.deepEqual(filesBeside(backup.to), []);

  const db = await openFile(t, path);
  const table = await db.table('wide');
  assertRows(t, await table.toArray(), times(acknowledged, wideRow));
  await table.upsertMany(wideRows());
  await db.verify();
});

test.serial('a program that never closes exits once its writes are on disk', async (t) => {
  const path = newDbPath();
  await runProgram('unclosed-writer.js', { path, options });
  t.is(await (await (await openFile(t, path)).table('numbers')).count(), 1002);
});
