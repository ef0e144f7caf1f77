// Values in the spellings that people use are read right, or else the error says what to set.

import { Readable } from 'node:stream';
import test from 'ava';
import { types } from 'spillway';
import { csvOf } from './support/csv.js';
import { LATE } from './support/data.js';
import { openDb, valuesOf } from './support/database.js';

const { boolean, date, decimal, float, int, string, timestamp } = types;
const column = (cells) => `id,v\n${cells.map((cell) => `0,"${cell}"\n`).join('')}`;
const late = (usual, cells) => [...Array(LATE).fill(usual), ...cells];
const utc = (...times) => times.map((time) => new Date(`${time}Z`));

/** Reads the cells with and without a schema, or only as `ways` says. */
const reads = test.macro({
  title: (_, cells, type, values, options) =>
    `${cells.join(' | ')} ${JSON.stringify(options) ?? ''}`,
  async exec(t, cells, type, values, { declared, ...options } = {}) {
    const db = await openDb(t);
    for (const schema of declared ? [{ v: type }] : [{ v: type }, undefined]) {
      const query = csvOf(db, column(cells), { ...options, schema }).select('v');
      t.deepEqual(await query.schema(), { v: type });
      t.deepEqual(await valuesOf(query), values);
    }
  },
});

test(reads, ['1,234', '1,234.5', '-12,34,567'], float(), [1234, 1234.5, -1234567]);
test(reads, ['1,234', '1.234', '0,5'], float(), [1.234, 1234, 0.5]);
test(reads, ['1\u00A0234,5', '−2'], float(), [1234.5, -2]);
test(reads, ["1'234", '1 000 000'], int(), [1234, 1e6]);
test(reads, ['1.234', '1.234.567'], int(), [1234, 1234567]);
test(reads, ['1.234', '2.500'], float(), [1.234, 2.5]);
test(reads, ['1.234', '2.500'], int(), [1234, 2500], { decimal: ',' });
test(reads, ['1,234'], int(), [1234], { decimal: '.' });
test(reads, ['1,234', '5'], int(), [1234, 5], { declared: true });
test(reads, ['(1.000,5)', '2-'], decimal(9, 2), ['-1000.50', '-2.00'], { declared: true });
test(reads, ['1', 'NA', '#N/A', 'null'], int().nullable(), [1, null, null, null]);
test(reads, ['1', '?'], int().nullable(), [1, null], { nulls: ['?'] });
test(reads, ['Yes', 'NO', 'TRUE'], boolean(), [true, false, true]);
test(reads, ['on', 'N'], boolean(), [true, false], { declared: true });

const DAYS = ['2031-04-03', '2031-01-31'];
test(reads, ['03/04/2031', '31/01/2031'], date(), DAYS);
test(reads, ['4/3/2031', '1/31/2031'], date(), DAYS);
test(reads, ['03.04.2031', '31. 1. 2031'], date(), DAYS);
test(reads, ['2031/4/3', '2031-01-31'], date(), DAYS);
test(reads, ['3-Apr-2031', 'Friday, January 31st, 2031'], date(), DAYS);
test(reads, ['05/05/2031'], date(), ['2031-05-05']);
test(reads, ['03/04/2031'], date(), ['2031-03-04'], { dateFormat: 'MM/DD/YYYY' });
test(reads, ['03.04.31', '31-Jan-31'], date(), DAYS, { dateFormat: '%d.%m.%y' });
test(reads, ['20310403', '20310131'], date(), DAYS, { dateFormat: 'yyyyMMdd' });
test(
  reads,
  ['1/31/2031 12:05 AM', '2/1/2031, 12:00:01 pm', 'Sat, 1 Feb 2031 3:00:00 GMT+02:00'],
  timestamp(),
  utc('2031-01-31T00:05', '2031-02-01T12:00:01', '2031-02-01T01:00'),
);
test(
  reads,
  ['2031-01-01 12:00', '2031-07-01', '2031-10-26 02:30', '2031-07-01T12:00Z'],
  timestamp(),
  utc('2031-01-01T11:00', '2031-06-30T22:00', '2031-10-26T00:30', '2031-07-01T12:00'),
  { timeZone: 'Europe/Oslo' },
);

for (const cells of [
  ['NA', 'NO'],
  ['NO', 'no'],
  ['NA'],
  ['1,5', '2.5'],
  ['1,2,3'],
  ['0,123,456'],
  ['007,5'],
  ['192.168.100.200'],
  ['(1)', '2'],
  ['$5'],
  ['1.2.31'],
  ['31/01/2031', '01/31/2031'],
]) {
  test(reads, cells, string(), cells);
}

const refuses = test.macro(async (t, text, options, message) => {
  const rows = csvOf(await openDb(t), text, options).toArray();
  await t.throwsAsync(rows, { code: 'BAD_INPUT', message });
});
const as = (v, options) => ({ schema: { v }, ...options });

for (const [name, text, type, message] of [
  ['dates', column(['05/05/2031', '03/04/2031']), date(), /line 3.*"03\/04\/2031".*dateFormat/],
  ['commas', column(['7', '1,234']), float(), /line 3.*"1,234".*set decimal/],
  ['points among semicolons', 'id;v\n1;1.000\n', int(), /"1.000".*set decimal/],
  ['points beside decimal commas', 'w\tv\n1,5\t1.250\n', float(), /"1.250".*set decimal/],
  ['late points', `w;v\n${'1,5;1\n'.repeat(LATE)}1;1.250\n`, float(), /"1.250".*set decimal/],
]) {
  test(`ambiguous ${name} are refused`, refuses, text, {}, message);
  test(`ambiguous ${name} are refused with a schema`, refuses, text, as(type), message);
  test(`ambiguous ${name} are not skipped`, refuses, text, as(type, { onBadRow: 'skip' }), message);
}

test('points in integers among tabs', refuses, 'id\tv\n1\t12.000\n', as(int()), /set decimal/);
test('JSON of another type', refuses, 'v\n"[""a"", 1]"\n', as(types.list(string())), /at \[1\]/);
test('a null in JSON', refuses, 'v\n[null]\n', as(types.list(string())), /found null/);
test('two marks', refuses, column(['1,5', '2,5', '3.5']), as(float()), /line 4.*decimal mark/);
test('two orders', refuses, column(['1/31/2031', '31/1/2031']), as(date()), /line 3.*order/);
test('a short year', refuses, column(['31/01/31']), as(date()), /set dateFormat/);
test('a word for null', refuses, column(['NA']), as(int()), /not nullable/);
test('a word not in `nulls`', refuses, column(['NA']), as(int().nullable(), { nulls: [] }), /"NA"/);
test(
  'a time that never was',
  refuses,
  column(['2031-03-30 02:30']),
  { timeZone: 'Europe/Oslo' },
  /line 2.*skip/,
);
test(
  'a decimal comma after points were read',
  refuses,
  column(late('1.234', ['1,5'])),
  as(float()),
  /set decimal/,
);

const readsLate = test.macro(async (t, cells, type, ends) => {
  const db = await openDb(t);
  for (const options of [{}, as(type), as(type, { onBadRow: 'skip' })]) {
    const values = await valuesOf(csvOf(db, column(cells), options));
    t.deepEqual([values[0], values.at(-2), values.at(-1)], ends);
  }
});

test('a late date gives the order', readsLate, late('03/04/2031', ['31/01/2031']), date(), [
  DAYS[0],
  ...DAYS,
]);
test(
  'a late number gives the mark',
  readsLate,
  late('1,234', ['0,5']),
  float(),
  [1.234, 1.234, 0.5],
);
test(
  'a mark may first be needed late',
  readsLate,
  late('1', ['1,234', '0,5']),
  float(),
  [1, 1.234, 0.5],
);
test('so may an order', readsLate, late('2031-05-06', ['3/4/2031', '31/1/2031']), date(), [
  '2031-05-06',
  ...DAYS,
]);

test('a stream is read ahead for the order of its dates', async (t) => {
  const stream = Readable.from([Buffer.from(column(late('03/04/2031', ['31/01/2031'])))]);
  t.deepEqual(await (await openDb(t)).csv(stream, as(date())).first(), { v: DAYS[0] });
});

test('an ambiguous column does no harm where it is not used', async (t) => {
  t.deepEqual(
    await valuesOf(csvOf(await openDb(t), column(['03/04/2031'])).select('id'), 'id'),
    [0],
  );
});

test('a wrong dateFormat or timeZone is a RangeError', async (t) => {
  const db = await openDb(t);
  for (const options of [{ dateFormat: 'soon' }, { timeZone: 'Mars' }]) {
    const message = new RegExp(Object.keys(options)[0]);
    await t.throwsAsync(csvOf(db, 'a\n1\n', options).count(), { instanceOf: RangeError, message });
  }
});
