import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { constants, openSync, readdirSync, readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers/promises';
import test from 'ava';
import {
  assertPrints,
  assertPrintsInAnyOrder,
  assertRefuses,
  lines,
  MAIN,
  spillway,
  start,
} from './support/cli.js';
import { filesBeside, newFile, newFolder, newPath } from './support/files.js';

const shuffledIds = (count) => Array.from({ length: count }, (_, i) => (i * 7919) % count);
const paddedRows = (ids) => `id,padding\n${ids.map((id) => `${id},${'x'.repeat(60)}\n`).join('')}`;

const prices = newFile(
  lines('item,price,code', 'nut,10.00,007', '"a,b",9.5,1e3', 'bolt,,', 'nut,1.50,""'),
);

test('sort orders by value and keeps the text of each cell', (t) =>
  assertPrints(
    t,
    ['sort', prices, '--by', 'price'],
    ['item,price,code', 'nut,1.50,""', '"a,b",9.5,1e3', 'nut,10.00,007', 'bolt,,'],
  ));

test('sort takes several keys, with directions and a place for nulls', async (t) => {
  const select = ['--select', 'price,item'];
  await assertPrints(
    t,
    ['sort', prices, '--by', 'item:desc,price', ...select],
    ['price,item', '1.50,nut', '10.00,nut', ',bolt', '9.5,"a,b"'],
  );
  await assertPrints(
    t,
    ['sort', prices, '--by', 'price:desc:nulls-first', ...select],
    ['price,item', ',bolt', '10.00,nut', '9.5,"a,b"', '1.50,nut'],
  );
});

test('sort orders times by their instant, whatever their offsets', (t) => {
  const [early, late] = ['2031-05-06T10:00:00+02:00', '2031-05-06T09:00:00Z'];
  return assertPrints(
    t,
    ['sort', newFile(lines('at', late, early)), '--by', 'at'],
    ['at', early, late],
  );
});

test('a --null cell sorts as null and keeps its text', (t) =>
  assertPrints(
    t,
    ['sort', newFile(lines('n,s', '?,a', '10,?', '9,c')), '--by', 'n', '--null', '?'],
    ['n,s', '9,c', '10,?', '?,a'],
  ));

test('the layout of the input can be given, and the output follows it', (t) => {
  const file = newFile(lines('a title', '10\tx', '9\ty'));
  const layout = ['--skip', '1', '--no-header', '--delimiter', 'tab'];
  return assertPrints(t, ['sort', file, '--by', 'column1', ...layout], ['9\ty', '10\tx']);
});

test('columns keep their order and their names, however odd', (t) =>
  assertPrints(
    t,
    ['sort', newFile(lines('b,2,__proto__,a:b', 'x,x,x,2', 'y,y,y,1')), '--by', 'a:b'],
    ['b,2,__proto__,a:b', 'y,y,y,1', 'x,x,x,2'],
  ));

test('a file larger than the budget is sorted onto itself', async (t) => {
  const ids = shuffledIds(500_000);
  const file = newFile(paddedRows(ids));
  const args = ['sort', file, '--by', 'id', '--memory', '16MiB', '-o', file];
  t.like(await spillway([...args, '--max-spill', '0']), { code: 1 });
  await assertPrints(t, args, []);
  t.true(readFileSync(file, 'utf8') === paddedRows(ids.sort((a, b) => a - b)));
});

test('top gives the first rows of the order', (t) =>
  assertPrints(
    t,
    ['top', prices, '--by', 'price:desc', '-n', '1'],
    ['item,price,code', 'nut,10.00,007'],
  ));

const left = newFile(lines('id,a', '1.0,p', '2.50,q', ',r'));
const right = newFile(lines('id,b', '1,x', '3,y'));

for (const [kind, expected] of Object.entries({
  inner: ['id,a,b', '1.0,p,x'],
  left: ['id,a,b', '1.0,p,x', '2.50,q,', ',r,'],
  right: ['id,a,b', '1.0,p,x', '3,,y'],
  full: ['id,a,b', '1.0,p,x', '2.50,q,', ',r,', '3,,y'],
  semi: ['id,a', '1.0,p'],
  anti: ['id,a', '2.50,q', ',r'],
})) {
  test(`join --kind ${kind} matches by value and shows a shared key once`, (t) =>
    assertPrintsInAnyOrder(t, ['join', left, right, '--on', 'id', '--kind', kind], expected));
}

test('join matches keys as text where their types cannot be compared', (t) => {
  const codes = newFile(lines('code,b', '3,z', 'A1,w'));
  return assertPrintsInAnyOrder(
    t,
    ['join', right, codes, '--on', 'id=code', '--suffix', '2'],
    ['id,b,code,b2', '3,y,3,z'],
  );
});

test('group aggregates by key, or over the whole file', async (t) => {
  await assertPrintsInAnyOrder(
    t,
    ['group', prices, '--by', 'item', '--agg', 'count,sum:price'],
    ['item,count,sum_price', 'nut,2,11.5', '"a,b",1,9.5', 'bolt,1,'],
  );
  await assertPrints(
    t,
    ['group', prices, '--agg', 'count:price,mean:price,min:item,max:price'],
    ['count_price,mean_price,min_item,max_price', '3,7,"a,b",10'],
  );
});

test('- reads standard input, and leaves no copy of it', async (t) => {
  const folder = newFolder();
  await assertPrints(
    t,
    ['sort', '-', '--by', 'n', '--temp-dir', folder],
    ['n', '9', '10'],
    lines('n', '10', '9'),
  );
  t.deepEqual(readdirSync(folder), []);
});

test('bad input is named by its place, and leaves no output', async (t) => {
  const output = newPath();
  const { code, stderr } = await spillway(
    ['sort', '-', '--by', 'a', '-o', output],
    lines('a,b', '1,2', '3,4,5'),
  );
  t.is(code, 1);
  t.regex(stderr, /^spillway: .*standard input.*line 3.*\n$/);
  t.deepEqual(filesBeside(output), []);
});

for (const [mistake, args, exitCode, message] of [
  ['a missing file', ['sort', newPath('absent.csv'), '--by', 'a'], 1, /absent\.csv/],
  ['an unknown column', ['sort', prices, '--by', 'prize'], 2, /prize/],
  ['an unknown option', ['sort', prices, '--by', 'price', '--memroy', '1GB'], 2, /memroy/],
  ['a missing option', ['top', prices], 2, /--by/],
  ['too small a budget', ['sort', prices, '--by', 'price', '--memory', '1MiB'], 2, /16 MiB/],
  ['an unknown aggregate', ['group', prices, '--agg', 'total:price'], 2, /total:price/],
  ['a clash of names', ['join', left, left, '--on', 'id'], 2, /suffix/],
  ['an unknown format', ['convert', prices, '-t', 'xlsx'], 2, /parquet/],
  ['the name of a workbook', ['convert', prices, '-o', newPath('o.xlsx')], 2, /o\.xlsx/],
  ['an unknown packing', ['convert', prices, '--rejects', newPath('o.csv.bz2')], 2, /\.zst/],
]) {
  test(`${mistake} is one line on standard error`, (t) =>
    assertRefuses(t, args, message, exitCode));
}

test('--help shows examples', async (t) => {
  const { code, stdout } = await spillway(['join', '--help']);
  t.is(code, 0);
  t.regex(stdout, /Examples:\n {2}spillway join /);
});

test('a closed pipe ends the command quietly', async (t) => {
  const { child, outcome } = start([
    'sort',
    newFile(paddedRows(shuffledIds(100_000))),
    '--by',
    'id',
  ]);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  t.deepEqual(await outcome, { code: 0, stderr: '' });
});

test('a full disk under standard output is reported once', (t) => {
  const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe'];
  for (const flags of [[], ['--explain']]) {
    const args = [MAIN, 'convert', prices, ...flags];
    const { status, stderr } = spawnSync(process.execPath, args, { stdio, encoding: 'utf8' });
    t.is(status, 1);
    t.regex(stderr, /^spillway: .*no space.*\n$/);
  }
});

test('Ctrl-C removes all that the command had made', async (t) => {
  const folder = newFolder();
  const { child, outcome } = start(['demo', '--orders', '1000000000', '--temp-dir', folder]);
  const files = () => readdirSync(folder, { recursive: true });
  while (files().length === 0) await setTimeout(10);
  child.kill('SIGINT');
  t.deepEqual(await outcome, { code: 130, stderr: '' });
  t.deepEqual(files(), []);
});

for (const isNamed of [false, true]) {
  test(`a signal ends the wait for the reader of ${isNamed ? 'a named pipe' : 'standard output'}`, async (t) => {
    const [file, path] = [newFile(paddedRows(shuffledIds(100_000))), newPath()];
    execFileSync('mkfifo', [path]);
    const pipe = new Socket({ fd: openSync(path, constants.O_RDWR), writable: false });
    t.teardown(() => pipe.destroy());
    const { child } = start(['convert', file, '-o', isNamed ? path : '-']);
    const reader = isNamed ? pipe : child.stdout;
    while (reader.readableLength < reader.readableHighWaterMark)
      await setTimeout(10, reader.read(0));
    child.kill('SIGTERM');
    const [code, signal] = await once(child, 'exit');
    t.true(code === 143 || signal === 'SIGTERM');
  });
}

test('a repeated signal does not cut the clean-up short', async (t) => {
  const folder = newFolder();
  const { child } = start(['convert', '-', '--temp-dir', folder]);
  while (readdirSync(folder).length === 0) await setTimeout(10);
  while (child.kill('SIGTERM')) await setImmediate();
  t.deepEqual(readdirSync(folder), []);
});

test('the demo spills, shows its result and its cost, and cleans up', async (t) => {
  const folder = newFolder();
  const { code, stdout } = await spillway(['demo', '--orders', '2000000', '--temp-dir', folder]);
  t.is(code, 0);
  t.regex(stdout, /done in [\d.]+ s[^]*country[^]*Peak memory: \d+ MiB of a 16 MiB budget/);
  t.regex(stdout, /Spilled to disk: [1-9]/);
  t.deepEqual(readdirSync(folder), []);
});
