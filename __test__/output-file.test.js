import { chownSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import test from 'ava';
import { types } from 'spillway';
import { fromValues, openDb } from './support/database.js';
import { filesBeside, newFile, newPath } from './support/files.js';

const write = async (t, path, options) =>
  fromValues(await openDb(t), [1], types.int()).writeCsv(path, options);

test('a link to a missing file is written through', async (t) => {
  const link = newPath();
  symlinkSync('target.csv', link);
  await write(t, link);
  t.true(lstatSync(link).isSymbolicLink());
  t.is(readFileSync(link, 'utf8'), 'v\n1\n');
});

const testAsRoot = process.getuid() === 0 ? test : test.skip;

testAsRoot('a replaced file keeps its owner', async (t) => {
  const path = newFile('old');
  chownSync(path, 1234, 1235);
  await write(t, path);
  t.like(statSync(path), { uid: 1234, gid: 1235 });
});

test('the name of a folder does not become a file', async (t) => {
  const path = newPath();
  await t.throwsAsync(write(t, `${path}/`), { code: 'IO' });
  t.deepEqual(filesBeside(path), []);
});

test('`names` gives the header, and must have one for each column', async (t) => {
  const path = newPath();
  await write(t, path, { names: ['w'] });
  t.is(readFileSync(path, 'utf8'), 'w\n1\n');
  await t.throwsAsync(write(t, path, { names: [] }), { instanceOf: RangeError });
});
