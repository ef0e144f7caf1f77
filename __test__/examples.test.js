import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import test from 'ava';
import { times } from './support/data.js';
import { newPath } from './support/files.js';

async function linesOf(example, ...args) {
  const script = fileURLToPath(new URL(`../examples/${example}`, import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script, ...args]);
  return stdout.trimEnd().split('\n');
}

test('the broker reads trades by date range, and keeps them for its next run', async (t) => {
  const path = newPath('broker.db');
  const report = [
    'Ada Berg has 35000 in cash and 366 trades',
    'Chen Costa has 1000 in cash and 30 trades',
    "Ada's trades from 1 to 3 March:",
    '  2031-03-01 13 NVDA at 109',
    '  2031-03-02 14 IBM at 110',
    '  2031-03-03 15 AAPL at 111',
    'Most traded: IBM, 1816 shares in 133 trades',
  ];
  const refusal = 'Refused: account 2210443 cannot afford 100 IBM';
  t.deepEqual(await linesOf('broker.js', path), [refusal, ...report]);
  t.deepEqual(await linesOf('broker.js', path), report);
});

test('shoes are found by a range of sizes, and listed by colour and size', async (t) => {
  const lines = await linesOf('shoes.js');
  t.deepEqual(lines.slice(0, 9), [
    '750 of 10000 shoes are in sizes 42 to 43',
    'Page 1:',
    '  #786 loafer, size 43, at 20',
    '  #3144 clog, size 42, at 20',
    '  #4585 boot, size 42.5, at 20',
    'Page 2:',
    '  #6026 wader, size 43, at 20',
    '  #8384 slipper, size 42, at 20',
    '  #9825 sandal, size 42.5, at 20',
  ]);

  const ids = times(10_000, (i) => i + 1).sort((a, b) => (a % 40) - (b % 40));
  const listing = Object.entries({ black: 1, red: 0, tan: 2 }).flatMap(([colour, remainder]) => [
    `In ${colour}:`,
    ...ids.filter((id) => id % 3 === remainder).map((id) => `  size ${30 + (id % 40) / 2}: #${id}`),
  ]);
  const withoutStyle = (line) => line.replace(/ [a-z]+$/, '');
  t.deepEqual(lines.slice(9).map(withoutStyle), listing);
});

test('two exports are reconciled', async (t) => {
  t.deepEqual(await linesOf('reconcile.js'), [
    'P100212 unpaid: billed 83.44, paid nothing',
    'P107400 amounts differ: billed 143.00, paid 143.90',
    'P131007 unbilled: billed nothing, paid 77.59',
    'P148950 unpaid: billed 116.50, paid nothing',
    '4 differences; the shop billed 121.45 more than the bank received',
  ]);
});

test('paging with after meets each row once, while the table changes', async (t) => {
  t.deepEqual(await linesOf('paging.js'), [
    'Page 1: post 10, post 11, post 7, post 8',
    'Page 2: post 9, post 4, post 5, post 6',
    'Page 3: post 1, post 2, post 3',
  ]);
});
