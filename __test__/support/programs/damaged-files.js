// Makes a database, then damages copies of it and reads each in every way. Prints the outcomes of
// each copy: 'right' if a read gave what the sound file gives, 'wrong', or an error's code.

import { readFileSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { desc, open, types } from 'spillway';
import { Random, paddedText, scramble, times } from '../data.js';

const { path, damage, copies, options } = JSON.parse(process.argv[2]);
const BLOCK = 4096;

const Row = { id: types.int(), size: types.int32().nullable(), text: types.string() };
const NUMBERS = { owner: types.int(), element: types.int() };
const row = (id) => ({
  id,
  size: id % 9 ? scramble(id) % 500 : null,
  text: paddedText(id, 20 + (id % 90)),
});

async function makeDatabase() {
  const db = await open(path, options);
  const table = await db.table('rows', Row, { key: 'id', indexes: { bySize: { on: ['size'] } } });
  await table.insertMany(times(9000, row).values());
  const lists = await db.largeList('numbers', NUMBERS);
  await lists.addMany(times(5000, (value) => ({ owner: value % 3, value })).values());
  // Each is a commit of its own, so a file that fell back to an earlier one would read wrong.
  for (let id = 0; id < 9000; id += 900) await table.update(id, { size: -id });
  await db.close();
  return readFileSync(path);
}

const READS = {
  scan: async (db) => (await db.table('rows')).toArray(),
  async get(db) {
    const table = await db.table('rows');
    return times(31, (i) => table.get(300 * i));
  },
  index: async (db) => (await db.table('rows')).where((r) => r.size.eq(77)).toArray(),
  top: async (db) => (await db.table('rows')).orderBy(desc('size')).limit(20).toArray(),
  count: async (db) => (await db.table('rows')).count(),
  async list(db) {
    const list = (await db.largeList('numbers', NUMBERS)).of(1);
    return [list.size(), await list.range(100, 4000)];
  },
  verify: (db) => db.verify().then(() => {}),
  async write(db) {
    const table = await db.table('rows');
    await table.updateWhere((r) => r.id.between(4000, 4999), { size: 1 });
    return table.where((r) => r.id.between(3000, 6000)).toArray();
  },
};

/** Gives `{ value }` or `{ code }` for each read, or only for `open` if that fails. */
async function readAll(bytes) {
  writeFileSync(path, bytes);
  const attempt = (work) =>
    work.then(
      (value) => ({ value }),
      (error) => ({ code: error.code === 'CORRUPT' ? error.code : `${error.code}: ${error}` }),
    );
  const opened = await attempt(open(path, options));
  if (opened.code) return { open: opened };
  const results = {};
  for (const [name, read] of Object.entries(READS))
    results[name] = await attempt(read(opened.value));
  await opened.value.close();
  return results;
}

const sound = await makeDatabase();
const expected = await readAll(sound);
const blocks = times(Math.ceil(sound.length / BLOCK), (i) => i * BLOCK);
const written = blocks.filter((at) => sound.subarray(at, at + BLOCK).some((byte) => byte !== 0));

/** Headers and directories are small and matter most, so the ends of the file are favoured. */
const someBlock = (random) =>
  random.pick(random.pick([written, written, written.slice(0, 4), written.slice(-8)]));

const DAMAGES = {
  flip(bytes, random) {
    // The first 20 bytes say what the file is, and another test changes them.
    const at = Math.max(20, someBlock(random) + random.below(random.pick([128, BLOCK])));
    bytes[at] ^= 1 << random.below(8);
    return [bytes, `a bit flipped at ${at}`];
  },
  zero(bytes, random) {
    const at = someBlock(random);
    return [bytes.fill(0, Math.max(20, at), Math.min(at + BLOCK, bytes.length)), `zeros at ${at}`];
  },
  misplace(bytes, random) {
    const [from, to] = [someBlock(random), Math.max(BLOCK, someBlock(random))];
    return [bytes.copyWithin(to, from, from + BLOCK), `the block at ${from} copied to ${to}`];
  },
  truncate(bytes, random) {
    const length = Math.max(20, someBlock(random) + random.pick([0, random.below(BLOCK)]));
    return [bytes.subarray(0, length), `cut to ${length} bytes`];
  },
};

const report = [];
for (let seed = 0; seed < copies; seed++) {
  const [bytes, what] = DAMAGES[damage](Buffer.from(sound), new Random(seed));
  const outcomes = Object.entries(await readAll(bytes)).map(([name, result]) => [
    name,
    result.code ?? (isDeepStrictEqual(result, expected[name]) ? 'right' : 'wrong'),
  ]);
  report.push({ what, outcomes: Object.fromEntries(outcomes) });
}
console.log(JSON.stringify(report));
