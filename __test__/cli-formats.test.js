// The command line across formats, pipes and terminals.

import { readdirSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Table, tableToIPC, TimeSecond, vectorFromArray } from 'apache-arrow';
import test from 'ava';
import { assertPrints, assertPrintsInAnyOrder, assertRefuses, lines } from './support/cli.js';
import { onTerminal, spillway, start } from './support/cli.js';
import { filesBeside, newFile, newFolder, newPath } from './support/files.js';

const orders = newFile(lines('id,city,amount', '2,Oslo,1.50', '10,Rome,', '1,Oslo,20'));
const SORTED = ['id,city,amount', '1,Oslo,20', '2,Oslo,1.5', '10,Rome,'];
const EVENTS = ['{"id":10,"tags":["a"]}', '{"id":9,"tags":[]}'];
const events = newFile(lines(...EVENTS), 'events.jsonl');

for (const extension of ['ndjson.gz', 'parquet', 'arrow', 'arrows']) {
  test(`.${extension} is written by its name, and known by its content in a pipe`, async (t) => {
    const file = newPath(`orders.${extension}`);
    await assertPrints(t, ['convert', orders, '-o', file], []);
    await assertPrints(t, ['sort', '-', '--by', 'id', '-t', 'csv'], SORTED, readFileSync(file));
  });
}

test('NDJSON stays NDJSON, and flags override names', async (t) => {
  await assertPrints(t, ['sort', events, '--by', 'id'], EVENTS.toReversed());
  const [misnamed, packed] = [newFile(lines(...EVENTS), 'events.csv'), newPath('out')];
  const flags = ['-f', 'ndjson', '-t', 'csv', '--compress', 'gzip', '--type', 'id=decimal(4,1)'];
  await assertPrints(t, ['head', misnamed, '-n', '1', ...flags, '-o', packed], []);
  t.is(String(gunzipSync(readFileSync(packed))), lines('id,tags', '10.0,"[""a""]"'));
});

test('join, group and load take any format', async (t) => {
  await assertPrintsInAnyOrder(
    t,
    ['join', orders, events, '--on', 'id', '--select', 'city,tags'],
    ['city,tags', 'Rome,"[""a""]"'],
  );
  await assertPrints(t, ['group', events, '--agg', 'sum:id'], ['{"sum_id":19}']);
  const shop = newPath('shop.db');
  await assertPrints(t, ['load', shop, 'events', events, '--key', 'id', '-q'], []);
  await assertPrints(t, ['query', shop, 'events', '-t', 'ndjson'], EVENTS.toReversed());
});

test('several inputs are one, bound by name', async (t) => {
  const more = newFile(gzipSync(lines('amount;id;city', '7;3;Bern')), 'more.csv.gz');
  await assertPrints(t, ['count', orders, more], ['4']);
  await assertPrints(
    t,
    ['top', orders, more, '--by', 'amount', '-n', '2'],
    ['id,city,amount', '2,Oslo,1.50', '3,Bern,7'],
  );
  await assertRefuses(t, ['count', orders, events], /share a format/, 2);
});

test('schema lists the columns in their order', async (t) => {
  await assertPrints(
    t,
    ['schema', newFile(lines('day,2030', '2031-03-30,', '2031-03-31,1.5'))],
    ['column,type,nullable', 'day,date,false', '2030,float,true'],
  );
  await assertPrints(
    t,
    ['schema', events, '-t', 'csv'],
    ['column,type,nullable', 'id,int,false', 'tags,list(string),false'],
  );
});

const LOCAL = ['city;price;at', 'Tromsø;1.234,50;03/04/2031 12:00', 'Bø;99,5;04/03/2031 12:00'];
const local = newFile(Buffer.from(lines(...LOCAL), 'latin1'));

test('local spellings are ordered by value, and keep their text', (t) =>
  assertPrints(
    t,
    ['sort', local, '--by', 'price', '--encoding', 'latin1', '-d', ';'],
    [LOCAL[0], LOCAL[2], LOCAL[1]],
  ));

test('a message names the flag that settles a doubt, and convert then writes values', async (t) => {
  await assertRefuses(t, ['count', local], /--encoding/);
  const decoded = [local, '--encoding', 'latin1'];
  await assertRefuses(t, ['sort', ...decoded, '--by', 'at'], /ambiguous.*--date-format/);
  await assertPrints(
    t,
    ['convert', ...decoded, '--date-format', 'DD/MM/YYYY', '--time-zone', 'Europe/Oslo'],
    ['city,price,at', 'Tromsø,1234.5,2031-04-03T10:00:00.000Z', 'Bø,99.5,2031-03-04T11:00:00.000Z'],
  );
});

test('--spreadsheet keeps formulas as text, and numbers as numbers', async (t) => {
  const file = newFile(lines('n,v', '-1.50,=1+1'));
  await assertPrints(t, ['sort', file, '--by', 'n', '--spreadsheet'], ['n,v', "-1.50,'=1+1"]);
  await assertRefuses(t, ['convert', file, '--spreadsheet', '-t', 'ndjson'], /only for CSV/, 2);
});

test('--rejects lists each bad row once', async (t) => {
  const rejects = newPath('rejects.ndjson');
  const args = ['sort', '-', '--by', 'a', '--type', 'b=int', '--rejects', rejects];
  t.deepEqual(await spillway(args, lines('a,b', '2,1', '3,4,5', '4,x', '1,')), {
    code: 0,
    stdout: lines('a,b', '1,', '2,1'),
    stderr: `spillway: left out 2 bad rows; see ${rejects}\n`,
  });
  const listed = readFileSync(rejects, 'utf8').trimEnd().split('\n');
  t.like(listed.map(JSON.parse), [
    { file: 'standard input', line: 3, column: null, text: '3,4,5' },
    { file: 'standard input', line: 4, column: 'b', text: '4,x' },
  ]);
});

test('bad rows are not lost with the file that has them', async (t) => {
  const file = newFile(lines('a', '1,2'));
  await assertRefuses(t, ['convert', file, '--bad-rows', 'skip', '-o', file], /--rejects/, 2);
  await assertRefuses(t, ['convert', file, '--rejects', file], /file of its own/, 2);
  t.is(readFileSync(file, 'utf8'), lines('a', '1,2'));
});

test('a file is replaced only once its bad rows are safe', async (t) => {
  const [file, rejects] = [newFile(lines('a,b', '4,5', '1', '2,3')), newPath('rejects.ndjson')];
  const args = ['sort', file, '--by', 'a', '-o', file, '--rejects'];
  t.like(await spillway([...args, newFolder()]), { code: 1 });
  t.like(await spillway([...args, newPath('r.parquet.gz')]), { code: 2 });
  t.is(readFileSync(file, 'utf8'), lines('a,b', '4,5', '1', '2,3'));
  t.regex((await spillway([...args, rejects])).stderr, /left out 1 bad row;/);
  t.like(JSON.parse(readFileSync(rejects, 'utf8')), { line: 3, text: '1' });
  t.is(readFileSync(file, 'utf8'), lines('a,b', '2,3', '4,5'));
});

test('NDJSON numbers are not ordered, or written over, as text', async (t) => {
  const rows = ['{"a":9,"s":"9"}', '{"a":10.5,"s":"10"}', '{"a":9007199254740993,"s":""}'];
  const file = newFile(lines(...rows.toReversed()), 'input.ndjson');
  for (const args of [
    ['sort', file, '--by', 'a'],
    ['group', file, '--agg', 'max:a'],
    ['sort', file, '--by', 's', '-o', file],
  ]) {
    await assertRefuses(t, args, /column "a".*--type a=json/);
  }
  await assertPrints(t, ['sort', file, '--by', 'a', '--type', 'a=json'], rows);
  await assertPrints(t, ['top', file, '--by', 's:desc', '-n', '1', '--select', 's'], ['{"s":"9"}']);
});

test('--type does not trip over an unused column that cannot be read', (t) => {
  const table = new Table({ a: vectorFromArray([1]), at: vectorFromArray([1], new TimeSecond()) });
  const file = newFile(tableToIPC(table, 'file'), 'input.arrow');
  return assertPrints(t, ['convert', file, '--select', 'a', '--type', 'a=float'], ['a', '1']);
});

test('a packed input is known by its content, or its packing is named', async (t) => {
  for (const extension of ['parquet', 'arrow', 'arrows']) {
    const file = newPath(`orders.${extension}`);
    await assertPrints(t, ['convert', orders, '-o', file], []);
    await assertPrints(t, ['sort', '-', '--by', 'id'], SORTED, gzipSync(readFileSync(file)));
  }
  await assertRefuses(t, ['count', newFile('BZh91AY&SY', 'input.csv.bz2')], /bzcat/);
});

test('a flag for CSV is not ignored with another input', async (t) => {
  await assertRefuses(t, ['head', events, '--time-zone', 'Europe/Oslo'], /only for CSV input/, 2);
  await assertPrints(t, ['head', events, '-n', '0', '-d', ';', '-t', 'csv'], ['id;tags']);
});

test('--type is checked even where the result does not need the value', async (t) => {
  const file = newFile(lines('a,b', 'q,x'));
  for (const command of [['sort', '--by', 'b'], ['count']]) {
    await assertRefuses(t, [...command, file, '--type', 'a=int'], /line 2, column "a"/);
  }
});

test('head ends without the rest of its pipe', async (t) => {
  const { child, outcome } = start(['head', '-', '-n', '1']);
  child.stdin.on('error', () => {}).write(`a,b\n${'1.0,x\n'.repeat(200_000)}`);
  t.is(await text(child.stdout), lines('a,b', '1.0,x'));
  t.deepEqual(await outcome, { code: 0, stderr: '' });
});

test('Ctrl-C ends the wait for standard input', async (t) => {
  const [folder, output] = [newFolder(), newPath('out.parquet')];
  const { child, outcome } = start(['convert', '-', '-o', output, '--temp-dir', folder]);
  child.stdin.write(lines(...EVENTS));
  while (readdirSync(folder).length === 0) await setTimeout(10);
  child.kill('SIGINT');
  t.deepEqual(await outcome, { code: 130, stderr: '' });
  t.deepEqual([readdirSync(folder), filesBeside(output)], [[], []]);
});

test('a terminal gets progress and an aligned table, and no binary data', async (t) => {
  const file = newFile(lines('city,n', '東京,1.50', '"a\n\x1B",10'));
  const { stdout, stderr } = await onTerminal(['head', file]);
  t.is(stdout, lines('city        n', '───────  ────', '東京     1.50', 'a\\n\\x1b    10'));
  t.regex(stderr, /Running/);
  t.like(await onTerminal(['head', events, '-t', 'ndjson']), { stdout: lines(...EVENTS) });
  t.like(await onTerminal(['head', file, '-t', 'parquet']), { code: 2, stdout: '' });
});
