// A column that is text by accident is refused, and `--type` or `--null` is the way out.

import test from 'ava';
import { assertPrints, assertRefuses, lines } from './support/cli.js';
import { newFile } from './support/files.js';

const column = (...cells) => newFile(lines('v', ...cells.map((cell) => `"${cell}"`)));

for (const [odd, ...others] of [
  ['#DIV/0!', '9'],
  ['+5'],
  ['0.1234567890123456789'],
  ['3.5-', '4-'],
  ['(3.5)', '(4)'],
  ['$-3.5', '$4'],
  ['5 kg', '12 kg'],
  ['１２', '３'],
  ['31/01/2024', '01/02/2024'],
  ['31 Jan 2024', 'Feb 1, 2024'],
]) {
  test(`sort names ${odd} as what makes a key text`, (t) => {
    const shown = odd.replaceAll(/[$()+.]/g, '\\$&');
    const message = new RegExp(`line 3, column "v": "${shown}".*--null.*--type v=`);
    return assertRefuses(t, ['sort', column('10', odd, ...others), '--by', 'v'], message);
  });
}

for (const cells of [
  ['9', '10', 'n/a'],
  ['1,5', '2,25', '10,0'],
  ['\u22124', '\u22123.5', '10'],
  ['31/01/2024', '01/02/2024'],
]) {
  test(`${cells.join(' ')} sort as values`, (t) => {
    const file = newFile(lines('v;w', ...cells.toReversed().map((cell) => `${cell};x`)));
    const expected = ['v', ...cells].map((cell) => `${cell};${cell === 'v' ? 'w' : 'x'}`);
    return assertPrints(t, ['sort', file, '--by', 'v', '-d', ';'], expected);
  });
}

for (const cells of [
  ['007', '10', '9'],
  ['100000000000000000000', '9'],
  ['+4712345678', '+4798765432'],
  ['7', 'Ann', 'Bo'],
  ['A1', 'A10', 'A9'],
]) {
  test(`${cells} sort as text`, (t) =>
    assertPrints(t, ['sort', column(...cells.toReversed()), '--by', 'v'], ['v', ...cells]));
}

const gaps = newFile(lines('v', '10', 'gap', 'gap', 'gap', '9'));

for (const aggregate of ['min', 'max', 'sum', 'mean']) {
  test(`${aggregate} names the cell that makes its column text`, (t) =>
    assertRefuses(t, ['group', gaps, '--agg', `${aggregate}:v`], /line 3, column "v": "gap"/));
}

test('join names the cell that makes a key text', (t) =>
  assertRefuses(t, ['join', column('9'), gaps, '--on', 'v'], /line 3, column "v": "gap"/));

test('--null and --type are the ways out', async (t) => {
  await assertPrints(t, ['group', gaps, '--agg', 'max:v', '--null', 'gap'], ['max_v', '10']);
  await assertPrints(t, ['group', gaps, '--agg', 'max:v', '--type', 'v=string'], ['max_v', 'gap']);
  const signed = column('10', '+5', '9');
  await assertPrints(t, ['sort', signed, '--by', 'v', '--type', 'v=int'], ['v', '+5', '9', '10']);
});

test('--type takes a list, and decimals', (t) => {
  const file = newFile(lines('k,v', '1.0,0.1', '1.0,0.2'));
  const args = ['group', file, '--by', 'k', '--agg', 'sum:v', '--type', 'v=decimal(9,2),k=string'];
  return assertPrints(t, args, ['k,sum_v', '1.0,0.30']);
});

test('--type is checked', async (t) => {
  const sort = (type) => ['sort', gaps, '--by', 'v', '--type', type];
  await assertRefuses(t, sort('v=int'), /line 3, column "v": expected int/);
  await assertRefuses(t, sort('v=number'), /column=type/, 2);
  await assertRefuses(t, sort('w=int'), /"w"/, 2);
});

test('a sum of integers may pass 2^53, and one of nothing is null', (t) => {
  const file = newFile(lines('a,b', '9007199254740991,', '6,'));
  return assertPrints(
    t,
    ['group', file, '--agg', 'sum:a,sum:b'],
    ['sum_a,sum_b', '9007199254740997,'],
  );
});

test('keys match by value, though neither type holds all of the other', async (t) => {
  const join = (a, b) => ['join', column(...a), column(...b), '--on', 'v'];
  await assertPrints(t, join(['9007199254740993', '1'], ['1.0', '2.5']), ['v', '1']);
  const times = ['2031-01-01T00:00:00Z', '2031-01-01T00:00:00.000000001Z'];
  await assertPrints(t, join(['9999-12-31', '2031-01-01'], times), ['v', '2031-01-01']);
});

test('join matches keys with a space after the delimiter on one side only', (t) => {
  const padded = newFile(lines('id, v', '1, x'));
  return assertPrints(t, ['join', padded, column('x'), '--on', 'v'], ['id,v', '1,x']);
});
