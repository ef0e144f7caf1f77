import { existsSync, readFileSync } from 'node:fs';
import test from 'ava';
import { open, types } from 'spillway';
import { assertPrints, assertRefuses, lines, spillway } from './support/cli.js';
import { newFile, newPath } from './support/files.js';

const HEADER = 'id,city,amount,note';
const SORTED = [HEADER, '1,Rome,20,gift', '2,Oslo,150,', '3,Oslo,9.5,""'];
const orders = newFile(lines(HEADER, '3,Oslo,9.5,""', '1,Rome,20,gift', '2,Oslo,150,'));

async function newShop(t, ...flags) {
  const shop = newPath('shop.db');
  await assertPrints(
    t,
    ['load', shop, 'orders', orders, '--key', 'id', ...flags],
    ['Loaded 3 rows into orders'],
  );
  return shop;
}

test('query filters, orders, selects and limits what load stored', async (t) => {
  const query = ['query', await newShop(t, '--index', 'city,amount'), 'orders'];
  await assertPrints(t, query, SORTED);
  for (const [flags, ...expected] of [
    [['--where', 'city=Oslo', '--where', 'amount >= 100'], '2'],
    [['--where', 'note='], '2'],
    [['--where', 'note=""'], '3'],
    [['--where', 'note!=', '--by', 'amount'], '3', '1'],
    [['--by', 'city:desc,amount', '--offset', '1', '-n', '1'], '3'],
  ]) {
    await assertPrints(t, [...query, ...flags, '--select', 'id', '--no-header'], expected);
  }
  await assertPrints(t, [...query, '--where', 'id!=2', '--count'], ['count', '2']);
});

test('query lists the tables and the large lists, and reads either', async (t) => {
  const shop = await newShop(t);
  const db = await open(shop);
  const tags = await db.largeList('tags', { owner: types.int(), element: types.string() });
  await tags.of(7).addMany(['b', 'a']);
  await db.close();
  await assertPrints(
    t,
    ['query', shop],
    ['name,kind,rows,columns', 'orders,table,3,id city amount note', 'tags,list,2,owner value'],
  );
  await assertPrints(t, ['query', shop, 'tags', '-w', 'owner=7'], ['owner,value', '7,a', '7,b']);
});

test('a second load adds all its rows or none, and --upsert replaces', async (t) => {
  const shop = await newShop(t);
  const load = ['load', shop, 'orders', '-', '--quiet'];
  const more = lines(HEADER, '4,007,,', '1,Rome,21,');
  t.regex((await spillway(load, more)).stderr, /id = 1/);
  t.regex((await spillway(load, lines(HEADER, '5,Oslo,much,'))).stderr, /standard input.*line 2/);
  await assertPrints(t, ['query', shop, 'orders'], SORTED);
  await assertPrints(t, [...load, '--upsert'], [], more);
  await assertPrints(
    t,
    ['query', shop, 'orders'],
    [HEADER, '1,Rome,21,', ...SORTED.slice(2), '4,007,,'],
  );
});

test('load takes types, and keeps the order of a table with no key', async (t) => {
  const shop = newPath('shop.db');
  const load = ['load', shop, 'prices', '-', '--type', 'price=decimal(6,2)', '-q'];
  await assertPrints(t, load, [], lines('price', '2', '10', '1.5'));
  await assertPrints(t, load, [], lines('price', '1'));
  await assertPrints(
    t,
    ['query', shop, 'prices', '-w', 'price<9.99'],
    ['price', '2.00', '1.50', '1.00'],
  );
});

test('a failed load leaves no table', async (t) => {
  const shop = newPath('shop.db');
  await assertRefuses(t, ['load', shop, 'orders', orders, '--unique', 'city'], /city/);
  await assertPrints(t, ['query', shop], ['name,kind,rows,columns']);
});

test('a backup verifies, compacts and has the same rows', async (t) => {
  const copy = newPath('copy.db');
  await assertPrints(t, ['backup', await newShop(t), copy, '--quiet'], []);
  await assertPrints(t, ['verify', copy], [`${copy} is sound`]);
  t.regex((await spillway(['compact', copy])).stdout, /^Compacted .* to [\d,]+ bytes\n$/);
  await assertPrints(t, ['query', copy, 'orders'], SORTED);
});

test('--shared works beside a process that has the file open', async (t) => {
  const shop = await newShop(t);
  const db = await open(shop, { shared: true });
  t.teardown(() => db.close());
  await assertPrints(t, ['query', shop, 'orders', '--shared'], SORTED);
});

test('wrong use names the mistake, and harms nothing', async (t) => {
  const shop = await newShop(t);
  await assertRefuses(t, ['query', shop, 'order'], /"order".*orders/, 2);
  await assertRefuses(t, ['query', shop, 'orders', '-w', 'town=Oslo'], /town/, 2);
  await assertRefuses(t, ['query', shop, 'orders', '-w', 'amount=much'], /much/, 2);
  await assertRefuses(t, ['query', shop, 'orders', '-w', 'amount'], /--where/, 2);
  await assertRefuses(t, ['query', shop, 'orders', '-o', shop], /replace/, 2);
  await assertRefuses(t, ['load', shop, 'orders', orders, '--key', 'city'], /city/, 2);
  await assertPrints(t, ['query', shop, 'orders'], SORTED);
});

test('a missing file is not created, and another kind of file is left untouched', async (t) => {
  const missing = newPath('missing.db');
  for (const command of ['query', 'verify', 'compact'])
    await assertRefuses(t, [command, missing], /missing\.db/);
  t.false(existsSync(missing));

  const text = newFile('not a database');
  await assertRefuses(t, ['load', text, 'orders', orders], /input\.csv/);
  t.is(readFileSync(text, 'utf8'), 'not a database');
});

test('load refuses a column that is text only for how its numbers are written', async (t) => {
  const file = lines('id,amount', '1,$1200', '2,15.25', '3,7');
  const { stderr } = await spillway(['load', newPath('a.db'), 't', '-', '--key', 'id'], file);
  t.regex(stderr, /line 2, column "amount": "\$1200" makes the column text/);
});

test('load names the line of a blank key, and takes a header alone', async (t) => {
  const load = (text) => spillway(['load', newPath('a.db'), 't', '-', '--key', 'id'], text);
  t.regex((await load(lines('id,v', '1,a', ',c', '2,b'))).stderr, /line 3, column "id"/);
  t.regex((await load(lines('id,v'))).stdout, /Loaded 0 rows/);
});
