// The files of csv-spectrum, read in place from the folder that SPILLWAY_CORPUS names.

import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { types } from 'spillway';
import { openDb } from './support/database.js';

const corpus = process.env.SPILLWAY_CORPUS;

(corpus ? test : test.skip)('every CSV file of the corpus reads as its JSON twin', async (t) => {
  const db = await openDb(t);
  const folder = join(corpus, 'csv');
  const names = readdirSync(folder).filter((name) => name.endsWith('.csv'));
  t.not(names.length, 0);
  for (const name of names) {
    const path = join(folder, name);
    const twin = readFileSync(path.replace(/csv$/, 'json'), 'utf8');
    // Git may have turned a file's CRLF into LF, even inside its quotes.
    const hasCrlf = readFileSync(path, 'utf8').includes('\r\n');
    const expected = JSON.parse(hasCrlf ? twin : twin.replaceAll('\\r\\n', '\\n'));
    const columns = await db.csv(path).columns();
    const schema = Object.fromEntries(columns.map((column) => [column, types.string()]));
    t.deepEqual(await db.csv(path, { schema }).toArray(), expected, name);
  }
});
