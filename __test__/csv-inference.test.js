import test from 'ava';
import { types } from 'spillway';
import { csvOf } from './support/csv.js';
import { LATE } from './support/data.js';
import { openDb, valuesOf } from './support/database.js';

// A second column keeps an empty cell from being a blank line.
const lines = (cells) => cells.map((cell) => `0,${cell}\n`).join('');

const infers = test.macro({
  title: (_, cells, type, values) =>
    `${JSON.stringify(cells)} ${values ? 'is parsed' : 'stays text'}`,
  async exec(t, cells, type, values = cells) {
    const query = csvOf(await openDb(t), `id,v\n${lines(cells)}`).select('v');
    t.deepEqual(await query.schema(), { v: type });
    t.deepEqual(await valuesOf(query), values);
  },
});

test(infers, ['true', 'false'], types.boolean(), [true, false]);
test(infers, ['0', '-12', '9007199254740991'], types.int(), [0, -12, 2 ** 53 - 1]);
test(infers, ['1', ''], types.int().nullable(), [1, null]);
test(infers, ['1', '9007199254740993'], types.bigint(), [1n, 2n ** 53n + 1n]);
test(infers, ['-9223372036854775808'], types.bigint(), [-(2n ** 63n)]);
test(infers, ['1', '2.5', '-1e3', '0.001'], types.float(), [1, 2.5, -1000, 0.001]);
test(infers, ['2031-03-30', '1969-12-31'], types.date(), ['2031-03-30', '1969-12-31']);
test(infers, ['2031-05-06T10:00:00.5+02:00'], types.timestamp(), [
  new Date('2031-05-06T08:00:00.500Z'),
]);
test(infers, ['2031-05-06T08:00:00Z', '2031-05-06T08:00:00.000001Z'], types.timestamp('us'), [
  '2031-05-06T08:00:00.000000Z',
  '2031-05-06T08:00:00.000001Z',
]);
test(infers, ['2031-05-06T08:00:00.123456789Z'], types.timestamp('ns'), [
  '2031-05-06T08:00:00.123456789Z',
]);

// No other type would keep every one of these values.
test(infers, ['7', '007'], types.string());
test(infers, ['1.5', '01.5'], types.string());
test(infers, ['18446744073709551617', '18446744073709551618'], types.string());
test(infers, ['9223372036854775808'], types.string());
test(infers, ['0.5', '9007199254740993'], types.string());
test(infers, ['1', '1e999'], types.string());
test(infers, ['1', 'true'], types.string());
test(infers, ['1', '0x10'], types.string());
test(infers, ['1', '-'], types.string());
test(infers, ['2031-02-28', '2031-02-30'], types.string());
test(infers, ['2031-02-28', '5'], types.string());

const infersLate = test.macro(async (t, usual, late, type, values) => {
  const query = csvOf(await openDb(t), `id,v\n${lines([usual]).repeat(LATE)}${lines([late])}`);
  t.deepEqual(await query.schema(), { id: types.int(), v: type });
  t.deepEqual(await valuesOf(query.offset(LATE - 1)), values);
});

test('a late fraction survives', infersLate, '3', '3.6', types.float(), [3, 3.6]);
test('a late 007 makes the column text', infersLate, '3', '007', types.string(), ['3', '007']);
test('a late large integer is exact', infersLate, '3', '9007199254740993', types.bigint(), [
  3n,
  2n ** 53n + 1n,
]);
test('a late null survives', infersLate, '3', '', types.int().nullable(), [3, null]);
test('a value after many nulls survives', infersLate, '', '3', types.int().nullable(), [null, 3]);

test('the type of the first row depends on the last, even under a limit', async (t) => {
  const query = csvOf(await openDb(t), `v\n${'3\n'.repeat(LATE)}007\n`);
  t.deepEqual(await query.first(), { v: '3' });
});

test('a column of nothing but nulls is nullable text', async (t) => {
  const query = csvOf(await openDb(t), 'id,v\n1,\n2,\n');
  t.deepEqual(await query.schema(), { id: types.int(), v: types.string().nullable() });
});

test('the cells named by `nulls` do not make a column text', async (t) => {
  const query = csvOf(await openDb(t), 'v\n1\nNA\n', { nulls: ['NA'] });
  t.deepEqual(await valuesOf(query), [1, null]);
});

test('an inferred column is ordered and compared by value', async (t) => {
  const query = csvOf(await openDb(t), 'v\n10\n9\n-1\n100\n');
  t.deepEqual(await valuesOf(query.where((r) => r.v.gt(0)).orderBy('v')), [9, 10, 100]);
});
