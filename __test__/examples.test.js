import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import test from 'ava';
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

test('shoes are found by a range of sizes, a page at a time', async (t) => {
  t.deepEqual(await linesOf('shoes.js'), [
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
});
