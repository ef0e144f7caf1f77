import test from 'ava';
import { types } from 'spillway';
import { newDbPath, openFile } from './support/store.js';

const MISMATCH = { code: 'SCHEMA_MISMATCH' };
const withText = (name) => ({ id: types.int(), [name]: types.string().nullable() });

/** The table that `make` opens in a transaction that is then undone. */
async function undone(db, make) {
  let table;
  const failing = db.transaction(async () => {
    table = await make();
    throw new Error('undo');
  });
  return failing.catch(() => table);
}

test('a handle from an undone column reaches no column added later', async (t) => {
  const db = await openFile(t);
  await (await db.table('t', { id: types.int() }, { key: 'id' })).insert({ id: 1 });
  const stale = await undone(db, () => db.table('t', withText('email'), { key: 'id' }));
  const table = await db.table('t', withText('secret'), { key: 'id' });
  await table.update(1, { secret: 's' });
  t.throws(() => stale.get(1), MISMATCH);
  await t.throwsAsync(stale.update(1, { email: 'e' }), MISMATCH);
  t.deepEqual(table.get(1), { id: 1, secret: 's' });
});

test('a handle from an undone table reaches no table that another opener makes', async (t) => {
  const path = newDbPath();
  const first = await openFile(t, path, { shared: true });
  const second = await openFile(t, path, { shared: true });
  const stale = await undone(first, () => first.table('drafts', withText('v'), { key: 'id' }));
  const users = await second.table('users', withText('v'), { key: 'id' });
  await users.insert({ id: 1, v: 'ann' });
  t.throws(() => stale.get(1), MISMATCH);
  await t.throwsAsync(stale.delete(1), MISMATCH);
  t.is(await users.count(), 1);
});
