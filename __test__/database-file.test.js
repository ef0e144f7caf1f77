// Opening a file: its options, and what is refused.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { SpillwayError, open, types } from 'spillway';
import { fromWideRows, scramble } from './support/data.js';
import { filesBeside, newFile, newFolder, newPath, openFilesIn } from './support/files.js';
import { Item, assertWrongUse, idsOf, item, itemsIn } from './support/store.js';
import { newDbPath, openFile, openItems } from './support/store.js';

const VERSION_AT = 16;

async function closedItems(t, ids) {
  const { db, path } = await openItems(t, ids);
  await db.close();
  return path;
}

test('a database is one file, which a path or a URL opens again', async (t) => {
  const path = await closedItems(t, [1, 2]);
  t.deepEqual(filesBeside(path), ['data.db']);
  const db = await openFile(t, pathToFileURL(path), { create: false });
  t.deepEqual(await idsOf(await itemsIn(db)), [1, 2]);
});

test('a missing file is not made without `create`, or when read-only', async (t) => {
  const path = newDbPath();
  for (const options of [{ create: false }, { readOnly: true }]) {
    await t.throwsAsync(open(path, options), { code: 'IO', message: /data\.db/ });
  }
  t.false(existsSync(path));
});

test('a folder, or a path in a missing folder, is IO', async (t) => {
  await t.throwsAsync(open(newFolder()), { code: 'IO' });
  await t.throwsAsync(open(`${newPath('nowhere')}/data.db`), { code: 'IO', message: /nowhere/ });
});

test('a wrong option is named, and makes no file', async (t) => {
  const path = newDbPath();
  for (const [name, value] of [
    ['readonly', true],
    ['readOnly', 'yes'],
    ['create', 0],
    ['shared', 'cluster'],
    ['lockTimeout', -1],
    ['memory', '1MiB'],
  ]) {
    await assertWrongUse(t, () => open(path, { [name]: value }), new RegExp(name));
  }
  t.false(existsSync(path));
});

test.serial('runs spill beside the database', async (t) => {
  const path = newDbPath();
  const db = await openFile(t, path);
  const before = process.platform === 'linux' && openFilesIn(dirname(path)).length;
  for await (const row of fromWideRows(db).orderBy('id')) {
    t.true(row.id === 0 && db.stats().spilledBytes > 0);
    if (before) t.true(openFilesIn(dirname(path)).length > before);
    break;
  }
  t.deepEqual(filesBeside(path), ['data.db']);
});

test('readOnly reads, refuses every write, and leaves the file as it was', async (t) => {
  const path = await closedItems(t, [1]);
  const bytes = readFileSync(path);
  const db = await openFile(t, path, { readOnly: true });
  const items = await itemsIn(db);
  for (const write of [
    () => items.insert(item(2)),
    () => items.upsertMany([item(2)].values()),
    () => items.update(1, { size: 0 }),
    () => items.deleteWhere((r) => r.id.eq(1)),
    () => items.dropIndex('bySize'),
    () => db.transaction(() => items.delete(1)),
    () => db.table('others', Item),
    () => db.table('items', { ...Item, note: types.int().nullable() }, { key: 'id' }),
    () => db.largeList('list', { owner: types.int(), element: types.int() }),
    () => db.dropTable('items'),
    () => db.compact(),
  ]) {
    await t.throwsAsync(write, { instanceOf: SpillwayError, code: 'READ_ONLY' }, String(write));
  }
  t.deepEqual([items.get(1), await items.toArray()], [item(1), [item(1)]]);
  await db.verify();
  await db.backup(newDbPath());
  await db.close();
  t.true(readFileSync(path).equals(bytes));
});

for (const [name, content] of [
  ['one byte', 'x'],
  ['a CSV file', 'id,name\n1,one\n'.repeat(5000)],
  ['an SQLite file', 'SQLite format 3\0'.padEnd(8192, '\0')],
  ['noise', Uint8Array.from({ length: 100_000 }, (_, i) => scramble(i))],
  ['a file that starts with zeros', `${'\0'.repeat(65_536)}precious`],
]) {
  test(`${name} is refused as not a database, and left untouched`, async (t) => {
    const path = newFile(content, 'data.db');
    for (const options of [{}, { shared: true }, { readOnly: true }]) {
      await t.throwsAsync(open(path, options), {
        instanceOf: SpillwayError,
        message: /not a Spillway database/,
      });
    }
    t.true(readFileSync(path).equals(Buffer.from(content)));
    t.deepEqual(filesBeside(path), ['data.db']);
    if (process.platform === 'linux') t.deepEqual(openFilesIn(path), []);
  });
}

test('a newer format is refused by its version, and left untouched', async (t) => {
  const path = await closedItems(t, [1]);
  const bytes = readFileSync(path);
  bytes.writeUInt32LE(4711, VERSION_AT);
  writeFileSync(path, bytes);
  await t.throwsAsync(open(path), { instanceOf: SpillwayError, message: /version 4711/ });
  t.true(readFileSync(path).equals(bytes));
});
