import { deepStrictEqual } from 'node:assert';
import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { assertProperty } from './support/compare.js';
import { csvOf } from './support/csv.js';
import { LATE } from './support/data.js';
import { assertRecovered, openDb, valuesOf } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const schema = { id: types.int(), name: types.string(), day: types.date().nullable() };

/** Each kind of line, and the column to blame if it is bad. */
const KINDS = [
  { line: (id) => `${id},plain,2031-01-31` },
  { line: (id) => `${id},6 nails,NA` },
  { line: (id) => `${id},short`, isBad: true },
  { line: (id) => `${id},long,,`, isBad: true },
  { line: (id) => `${id},"open,`, isBad: true, column: 'name' },
  { line: (id) => `${id},"x"y,`, isBad: true, column: 'name' },
  { line: (id) => `${id},"a ""b""",soon`, isBad: true, column: 'day' },
  { line: () => 'x,both,soon', isBad: true, column: 'id' },
  { line: () => ',nameless,', isBad: true, column: 'id' },
];

test('each bad row is reported once, in order, with its place and its text', async (t) => {
  const db = await openDb(t, { threads: 3 });
  async function check([pattern, length, lineEnd]) {
    const kinds = Array.from({ length }, (_, id) => ({ id, ...pattern[id % pattern.length] }));
    const lines = ['id,name,day', ...kinds.map(({ id, line }) => line(id))];
    const file = newFile(lines.join(lineEnd));
    const reported = [];
    const onBadRow = ({ file, line, column, text }) =>
      reported.push([file, line, column ?? undefined, text]);
    const ids = await valuesOf(db.csv(file, { schema, onBadRow }).select('id'), 'id');

    const [good, bad] = [kinds.filter(({ isBad }) => !isBad), kinds.filter(({ isBad }) => isBad)];
    deepStrictEqual(
      ids,
      good.map(({ id }) => id),
    );
    deepStrictEqual(
      reported,
      bad.map(({ id, line, column }) => [file, id + 2, column, line(id)]),
    );
    const written = await db.csv(file, { schema, onBadRow: 'skip' }).writeCsv(newPath());
    deepStrictEqual(written, { rows: good.length, rejected: bad.length });
  }
  const pattern = fc.array(fc.constantFrom(...KINDS), { minLength: 1 });
  const cases = fc.tuple(pattern, fc.constantFrom(1, 9, 70, 15_000), fc.constantFrom('\n', '\r\n'));
  await assertProperty(t, cases, check, 30);
});

test('a quote that is never closed spoils one row of a large file', async (t) => {
  const text = `id,name,day\n1,"open,\n${'2,x,\n'.repeat(10 * LATE)}`;
  const query = csvOf(await openDb(t), text, { schema, onBadRow: 'skip' });
  t.is(await query.count(), 10 * LATE);
});

test('with no schema, a bad row is reported once and has no say in the types', async (t) => {
  const lines = [];
  const content = Buffer.from('a,b\n1,2\nx,y,z\ncaf\xe9,3\n4,5\n', 'latin1');
  const query = csvOf(await openDb(t), content, { onBadRow: ({ line }) => lines.push(line) });
  t.deepEqual(
    await valuesOf(
      query.where((r) => r.b.gt(2)),
      'a',
    ),
    [4],
  );
  t.deepEqual(lines, [3, 4]);
});

test('any bytes give rows or a clear error, and skipping changes nothing in a good file', async (t) => {
  const db = await openDb(t);
  const pieces = [
    ...'a1 0,,,;\t"".-/\n\n\n\r',
    'NA',
    '2031',
    '234',
    'sep=',
    'é',
    '\0',
    '1/2/2031',
    'Jan',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' });
  const type = fc.constantFrom(
    null,
    types.float().nullable(),
    types.date().nullable(),
    types.list(types.string()),
  );
  async function check([parts, header, a]) {
    const [bytes, options] = [
      Buffer.from(parts.join('')),
      { header, schema: a ? { a } : undefined },
    ];
    const read = (more) =>
      db
        .csv(bytes, { ...options, ...more })
        .toArray()
        .catch((error) => {
          if (!['BAD_INPUT', 'SCHEMA_MISMATCH'].includes(error.code)) throw error;
        });
    const [strict, tolerant] = [await read(), await read({ onBadRow: 'skip' })];
    if (strict) deepStrictEqual(tolerant, strict);
  }
  await assertProperty(
    t,
    fc.tuple(text, fc.boolean(), type),
    check,
    Number(process.env.FUZZ ?? 1000),
  );
  await assertRecovered(t, db);
});
