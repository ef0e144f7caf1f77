import { readFileSync } from 'node:fs';
import test from 'ava';
import {
  assertPrints,
  assertPrintsInAnyOrder,
  assertRefuses,
  lines,
  spillway,
} from './support/cli.js';
import { filesBeside, newFile, newPath } from './support/files.js';
import { newDbPath } from './support/store.js';

const orders = newFile(lines('id,customer,amount', '1,20,1.50', '2,10,7', '3,20,3', '4,99,2'));
const customers = newFile(lines('cid,name', '20,Bo', '10,Al'));
const join = ['join', orders, customers, '--on', 'customer=cid'];

async function explained(t, args) {
  const { stdout, ...outcome } = await spillway(args);
  t.deepEqual(outcome, { code: 0, stderr: '' });
  t.notRegex(stdout.replaceAll('\n', ''), /\p{Cc}|\\0|\\u0000/u, 'a hidden name shows');
  return stdout;
}

const COMMANDS = [
  [['sort', orders, '--by', 'amount:desc'], /sort \(external\) .*amount/, 4],
  [['top', orders, '--by', 'amount', '-n', '2'], /sort \(top-k\)/, 2],
  [join, /join \(hash\) .*customer.*cid/, 3],
  [['group', orders, '--by', 'customer'], /aggregate \(hash\)/, 3],
];

for (const [args, operator, rows] of COMMANDS) {
  test(`${args[0]} --explain prints the plan, and with analyze its figures`, async (t) => {
    const plan = await explained(t, [...args, '--explain']);
    t.regex(plan, /^result\n/);
    t.regex(plan, operator);
    t.regex(plan, /└─ scan \(csv\)/);
    t.notRegex(plan, /rows=/);
    for (const flag of [['--explain', 'analyze'], ['--explain=analyze']]) {
      t.regex(await explained(t, [...args, ...flag]), new RegExp(`^result .*rows=${rows} ms=`));
    }
  });
}

test('a bare --explain does not take the file after it for its mode', async (t) => {
  t.regex(await explained(t, ['sort', '--explain', orders, '--by', 'id']), /^result\n/);
  await assertRefuses(t, ['sort', orders, '--by', 'id', '--explain=fully'], /analyze/, 2);
});

test('--explain leaves the output alone', async (t) => {
  const [fresh, existing] = [newPath(), newFile('kept')];
  for (const output of [fresh, existing]) {
    await explained(t, ['sort', orders, '--by', 'id', '-o', output, '--explain', 'analyze']);
  }
  t.deepEqual(filesBeside(fresh), []);
  t.is(readFileSync(existing, 'utf8'), 'kept');
});

test('query --explain shows whether a key is used', async (t) => {
  const path = newDbPath();
  await spillway(['load', path, 'orders', orders, '--key', 'id']);
  const query = ['query', path, 'orders'];
  t.regex(await explained(t, [...query, '--explain']), /scan \(table\)/);
  const byKey = await explained(t, [...query, '--where', 'id=3', '--explain', 'analyze']);
  t.regex(byKey, /^result .*rows=1 [^]*scan \(key\)/);
});

test('demo --explain shows the plan of its query', async (t) => {
  t.regex(
    await explained(t, ['demo', '--orders', '100', '--explain']),
    /sort[^]*aggregate[^]*join/,
  );
});

const JOINED = ['id,name', '2,Al', '1,Bo', '3,Bo'];

for (const using of [
  'hash',
  'sort-merge',
  'nested-loop',
  'page-nested-loop',
  'block-nested-loop',
]) {
  test(`join --using ${using}`, async (t) => {
    const args = [...join, '--using', using, '--select', 'id,name'];
    await assertPrintsInAnyOrder(t, args, JOINED);
    t.true((await explained(t, [...args, '--explain'])).includes(`join (${using})`));
  });
}

test('join --using sort-merge gives key order', (t) =>
  assertPrints(t, [...join, '--using', 'sort-merge', '--select', 'id,name'], JOINED));

test('--block-pages goes with block-nested-loop, and a file has no index', async (t) => {
  const blocks = [...join, '--block-pages', '3'];
  const plan = await explained(t, [...blocks, '--using', 'block-nested-loop', '--explain=analyze']);
  t.regex(plan, /blockPages=3/);
  await assertRefuses(t, blocks, /--block-pages needs --using block-nested-loop/, 2);
  await assertRefuses(t, [...join, '--using', 'index'], /sort-merge/, 2);
});
