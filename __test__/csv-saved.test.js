// One table, saved again in the ways that people and spreadsheets save it, gives the same rows.

import test from 'ava';
import { types } from 'spillway';
import { csvOf } from './support/csv.js';
import { openDb } from './support/database.js';
import { newFile } from './support/files.js';

const schema = {
  id: types.int(),
  name: types.string(),
  amount: types.float().nullable(),
  placed: types.date(),
  paid: types.boolean(),
};
const ROWS = [
  { id: 1, name: 'Åsa', amount: 1234.5, placed: '2031-04-03', paid: true },
  { id: 2, name: 'Lee, "Ann"', amount: null, placed: '2031-01-31', paid: false },
  { id: 3, name: 'Bo', amount: -2000, placed: '2031-12-01', paid: true },
];
const NAMES = Object.keys(schema);

function save({ delimiter = ',', padding = '', names = NAMES, quotesAll, ...spell } = {}) {
  const quoted = (text) =>
    quotesAll || text.includes(delimiter) || text.includes('"')
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  const cell = ([name, value]) =>
    value === null ? (spell.missing ?? '') : (spell[name] ?? String)(value);
  const table = [names, ...ROWS.map((row) => Object.entries(row).map(cell))];
  return table.map((row) => `${row.map(quoted).join(delimiter + padding)}\n`).join('');
}

const numbers = (locale) => ({ amount: (value) => value.toLocaleString(locale) });
const dates = (locale, style) => ({
  placed: (day) => new Date(day).toLocaleDateString(locale, { timeZone: 'UTC', ...style }),
});
const CLEAN = save();

const SAVED = {
  'as it is': CLEAN,
  'with semicolons': save({ delimiter: ';' }),
  'with tabs': save({ delimiter: '\t' }),
  'with bars': save({ delimiter: '|' }),
  'with a sep= line': `sep=:\r\n${save({ delimiter: ':' })}`,
  'with CRLF': CLEAN.replaceAll('\n', '\r\n'),
  'with CR': CLEAN.replaceAll('\n', '\r'),
  'with a byte-order mark': `\uFEFF${CLEAN}`,
  'in UTF-16': Buffer.from(`\uFEFF${save({ delimiter: '\t' })}`, 'utf16le'),
  'all in quotes': save({ quotesAll: true }),
  'with blank lines': `\n${CLEAN.replaceAll('\n', '\n\n  \n')}`,
  'with rows of separators': CLEAN.replaceAll('\n', '\n,,,,\n'),
  'with a separator after each row': CLEAN.replaceAll('\n', ',\n'),
  'with padded cells': save({ padding: ' ' }),
  'with padded quotes': save({ padding: '   ', quotesAll: true }).replaceAll('\n', ' \n'),
  'with a padded header': save({ names: NAMES.map((name) => `${name} `) }),
  'under a title': `Orders\n${CLEAN}`,
  'under a title with a comma': `Orders, 2031\n\n${save({ delimiter: ';' })}`,
  "under a spreadsheet's title": `Orders,,,,\n,,,,\n${CLEAN}`,
  'under a detail of the export': `Orders\nDate,2031-12-31\n\n${CLEAN}`,
  'under comments': `${'# a remark, or two\n'.repeat(2)}${'#\n'.repeat(3)}${CLEAN}`,
  'under a row of groups': `Who,,What,,\n${CLEAN}`,
  'in America': save({ ...numbers('en-US'), ...dates('en-US') }),
  'in Britain': save({ ...dates('en-GB'), paid: (paid) => (paid ? 'Yes' : 'No') }),
  'in Germany': save({ delimiter: ';', ...numbers('de-DE'), ...dates('de-DE') }),
  'in France': save({ delimiter: ';', ...numbers('fr-FR'), ...dates('fr-FR') }),
  'in Sweden': save({ ...numbers('sv-SE') }),
  'in Switzerland': save({ ...numbers('de-CH') }),
  'in Japan': save(dates('ja-JP')),
  'with dates in full': save(dates('en-US', { dateStyle: 'full' })),
  'by R': save({ missing: 'NA', paid: (paid) => String(paid).toUpperCase() }),
};

for (const [way, content] of Object.entries(SAVED)) {
  test(`a table saved ${way}`, async (t) => {
    const db = await openDb(t);
    t.deepEqual(await csvOf(db, content).toArray(), ROWS);
    t.deepEqual(await csvOf(db, content, { schema }).toArray(), ROWS);
    t.deepEqual(await db.csv(Buffer.from(content), { schema }).toArray(), ROWS);
    t.is(await csvOf(db, content).count(), ROWS.length);

    const table = await db.table('orders', schema);
    await table.insertMany(csvOf(db, content));
    t.deepEqual(await table.toArray(), ROWS);
  });
}

test('another encoding is read once it is named', async (t) => {
  const [db, content] = [await openDb(t), Buffer.from(CLEAN, 'latin1')];
  await t.throwsAsync(csvOf(db, content).toArray(), { message: /line 2.*set encoding/ });
  t.deepEqual(await csvOf(db, content, { encoding: 'windows-1252' }).toArray(), ROWS);
});

test('characters of several bytes may come a byte at a time', async (t) => {
  const bytes = [...Buffer.from('a,b\r\né😀,"x\u2028y"\r\n')].map((byte) => Uint8Array.of(byte));
  const rows = await (await openDb(t)).csv(ReadableStream.from(bytes)).toArray();
  t.deepEqual(rows, [{ a: 'é😀', b: 'x\u2028y' }]);
});

test('a list of files binds by name, and its types hold for all of them', async (t) => {
  const files = ['a,b\n1,4/13/2031\n', 'Title\n\nB;A\n1/31/2031;2.5\n', 'a,b\n'].map((text) =>
    newFile(text),
  );
  const db = await openDb(t);
  const rows = [
    { a: 1, b: '2031-04-13' },
    { a: 2.5, b: '2031-01-31' },
  ];
  t.deepEqual(await db.csv(files).toArray(), rows);
  t.deepEqual(
    await db.csv(files, { schema: { a: types.float(), b: types.date() } }).toArray(),
    rows,
  );
});

test('each file of a list has its own spellings', async (t) => {
  const db = await openDb(t);
  const files = ['p;d\n1,5;13/4/2031\n', 'p,d\n1.234,3/4/2031\n2.5,4/13/2031\n'].map((text) =>
    newFile(text),
  );
  for (const onBadRow of ['fail', 'skip']) {
    const schema = { p: types.float(), d: types.date() };
    t.deepEqual(await db.csv(files, { schema, onBadRow }).toArray(), [
      { p: 1.5, d: '2031-04-13' },
      { p: 1.234, d: '2031-03-04' },
      { p: 2.5, d: '2031-04-13' },
    ]);
  }
});

for (const [sure, doubtful, v, message] of [
  ['v;x\n1,5;1\n', 'v,x\n1.234,2\n', types.float(), /"1.234".*set decimal/],
  ['v;x\n1,5;1\n', 'v;x\n1.234;2\n', types.float(), /"1.234".*set decimal/],
  ['v,x\n1.5,1\n', 'v;x\n1,234;2\n', types.float(), /"1,234".*set decimal/],
  ['v\n13/4/2031\n', 'v\n3/4/2031\n', types.date(), /"3\/4\/2031".*set dateFormat/],
]) {
  test(`another file of a list does not settle ${JSON.stringify(doubtful)}`, async (t) => {
    const [db, other, file] = [await openDb(t), newFile(sure), newFile(doubtful)];
    for (const files of [
      [other, file],
      [file, other],
    ]) {
      for (const options of [{}, { schema: { v } }, { schema: { v }, onBadRow: 'skip' }]) {
        const query = db.csv(files, options);
        t.like(await t.throwsAsync(query.toArray(), { message }), { file });
        t.like(await t.throwsAsync(query.orderBy('v').toArray(), { message }), { file });
      }
      const settled = db.csv(files, { decimal: '.', dateFormat: 'DD/MM/YYYY' });
      t.is((await settled.toArray()).length, 2);
    }
  });
}

test('a file of a list that has other columns is named', async (t) => {
  const [db, first] = [await openDb(t), newFile('a,b\n1,2\n')];
  for (const file of [newFile('a,c\n1,2\n'), newFile('a,b,c\n1,2,3\n')]) {
    const error = await t.throwsAsync(db.csv([first, file]).toArray());
    t.like(error, { code: 'SCHEMA_MISMATCH', file });
  }
});
