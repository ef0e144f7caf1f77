// Where bytes come from and go to: paths, bytes and streams, compressed or in another encoding.

import { execFileSync } from 'node:child_process';
import { createReadStream, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import test from 'ava';
import { types } from 'spillway';
import { assertRows } from './support/compare.js';
import { Wide, paddedText, times } from './support/data.js';
import { assertRecovered, assertReleased, openDb } from './support/database.js';
import { newFile, newPath } from './support/files.js';

const ROWS = times(30_000, (id) => ({
  id,
  text: id === 9000 ? paddedText(id, 1e6) : `é😀\u2028${id}`,
}));
const TEXT = `id,text\n${ROWS.map(({ id, text }) => `${id},${text}\n`).join('')}`;
const PLAIN = Buffer.from(TEXT);

function* cut(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function* reusingOneBuffer(bytes) {
  const reused = Buffer.alloc(1000);
  for (const chunk of cut(bytes, reused.length)) yield reused.subarray(0, chunk.copy(reused));
}

async function zstdOf(t) {
  const path = `${newPath()}.zst`;
  await (await openDb(t)).from(ROWS, Wide).writeCsv(path);
  return readFileSync(path);
}

const FORMS = {
  plain: () => PLAIN,
  gzip: () => gzipSync(PLAIN),
  'gzip of several members': () =>
    Buffer.concat([...cut(PLAIN, 700_001)].map((part) => gzipSync(part))),
  zstd: zstdOf,
  'UTF-16': () => Buffer.from(`\uFEFF${TEXT}`, 'utf16le'),
  'gzip of big-endian UTF-16': () => gzipSync(Buffer.from(`\uFEFF${TEXT}`, 'utf16le').swap16()),
};

const INPUTS = {
  path: newFile,
  bytes: (bytes) => new Uint8Array(bytes),
  'Node stream': (bytes) => createReadStream(newFile(bytes)),
  'web stream': (bytes) => Readable.toWeb(Readable.from(cut(bytes, 300_001))),
  generator: reusingOneBuffer,
};

for (const [form, make] of Object.entries(FORMS)) {
  test.serial(`${form} is read from every kind of input, with and without a schema`, async (t) => {
    const [db, bytes] = [await openDb(t), await make(t)];
    for (const [kind, input] of Object.entries(INPUTS)) {
      assertRows(t, await db.csv(input(bytes), { schema: Wide }).toArray(), ROWS, kind);
      assertRows(t, await db.csv(input(bytes)).toArray(), ROWS, kind);
    }
    assertReleased(t, db);
  });
}

test('text that comes a byte at a time is one exact row', async (t) => {
  const db = await openDb(t);
  async function* slowly(bytes) {
    for (const byte of cut(bytes, 1)) yield setTimeout(1, byte);
  }
  const text = 'a\r\né😀\u2028\r\n';
  for (const bytes of [
    Buffer.from(text),
    gzipSync(text),
    Buffer.from(`\uFEFF${text}`, 'utf16le'),
  ]) {
    t.deepEqual(await db.csv(slowly(bytes)).toArray(), [{ a: 'é😀\u2028' }]);
  }
});

test.serial(
  'a compressed input that is cut short or damaged is never a shorter result',
  async (t) => {
    const db = await openDb(t);
    for (const [name, whole] of [
      ['gzip', gzipSync(PLAIN)],
      ['zstd', await zstdOf(t)],
    ]) {
      const flipped = Buffer.from(whole);
      flipped[whole.length - 3] ^= 1;
      const short = [10, whole.length >> 1, whole.length - 1].map((length) =>
        whole.subarray(0, length),
      );
      for (const bytes of [...short, flipped, Buffer.concat([whole, PLAIN])]) {
        const file = newFile(bytes);
        const message = new RegExp(`the ${name} data is (cut short|damaged)`);
        const error = await t.throwsAsync(db.csv(file, { schema: Wide }).count(), {
          code: 'BAD_INPUT',
          message,
        });
        t.is(error.file, file);
      }
    }
    await assertRecovered(t, db);
  },
);

test('a zstd window over a quarter of the budget names the budget that it needs', async (t) => {
  const [magic, windowOf8MiB, lastRawBlockOf4] = [
    [0x28, 0xb5, 0x2f, 0xfd],
    [0, 13 << 3],
    [(4 << 3) | 1, 0, 0],
  ];
  const frame = Uint8Array.from([
    ...magic,
    ...windowOf8MiB,
    ...lastRawBlockOf4,
    ...Buffer.from('a\n1\n'),
  ]);
  await t.throwsAsync((await openDb(t)).csv(frame).count(), { code: 'LIMIT', message: /32 MiB/ });
  t.deepEqual(await (await openDb(t, { memory: '32MiB' })).csv(frame).toArray(), [{ a: 1 }]);
});

test('encoding names another encoding, whose invalid text has its line', async (t) => {
  const db = await openDb(t);
  const latin = Buffer.from('city\nMalm\xF6 \x80\n', 'latin1');
  t.deepEqual(await db.csv(latin, { encoding: 'latin1' }).toArray(), [{ city: 'Malmö €' }]);
  const broken = db.csv(Buffer.from('a\nb\n\x81\n', 'latin1'), { encoding: 'shift_jis' });
  t.like(await t.throwsAsync(broken.count(), { message: /Shift_JIS/ }), {
    code: 'BAD_INPUT',
    line: 3,
  });
  t.throws(() => db.csv(latin, { encoding: 'klingon' }), { instanceOf: RangeError });
});

test('text is not decoded a second time', async (t) => {
  const db = await openDb(t);
  const read = (encoding) => db.lines(Readable.from(['é\n']), { encoding }).toArray();
  await t.throwsAsync(read('latin1'), { instanceOf: TypeError, message: /decoded text/ });
  t.deepEqual(await read('utf8'), [{ line: 'é' }]);
});

test('a stream is read once, and bytes any number of times', async (t) => {
  const db = await openDb(t);
  const [once, again] = [db.csv(Readable.from([PLAIN])), db.csv(PLAIN)];
  t.deepEqual(
    [await once.count(), await again.count(), await again.count()],
    times(3, () => ROWS.length),
  );
  await t.throwsAsync(once.count(), { instanceOf: TypeError, message: /only once/ });
});

test("a stream's error comes back as it is", async (t) => {
  const failure = new Error('the upload broke');
  async function* failing() {
    yield PLAIN;
    throw failure;
  }
  await t.throwsAsync((await openDb(t)).csv(Readable.from(failing())).count(), { is: failure });
});

test("a stream's error from before the query runs comes back too", async (t) => {
  const db = await openDb(t);
  for (const read of [(stream) => db.lines(stream), (stream) => db.from(stream, Wide)]) {
    const stream = createReadStream(newPath());
    const query = read(stream);
    await new Promise((resolve) => stream.on('close', resolve));
    await t.throwsAsync(query.toArray(), { code: 'ENOENT' });
  }
  const failure = new Error('the upload broke');
  const broken = new ReadableStream({ start: (controller) => controller.error(failure) });
  await t.throwsAsync(db.lines(broken).count(), { is: failure });
});

test('a stream that other code has drained is not an empty input', async (t) => {
  const db = await openDb(t);
  const [node, web] = [Readable.from([PLAIN]), new Blob([PLAIN]).stream()];
  const flowing = new PassThrough();
  await Promise.all([buffer(node), buffer(web)]);
  await new Promise((resolve) => flowing.on('data', resolve).write('lost\n'));
  for (const stream of [node, web, flowing]) {
    await t.throwsAsync(db.lines(stream).count(), { instanceOf: TypeError, message: /only once/ });
  }
  const begun = new PassThrough().end('a\nb\n');
  begun.read(2);
  t.deepEqual(await db.lines(begun).toArray(), [{ line: 'b' }]);
  t.is(await db.lines(new Blob([]).stream()).count(), 0);
});

test.serial('an endless stream is read no faster than its rows, and is destroyed', async (t) => {
  const db = await openDb(t);
  let sent = 0;
  const chunk = Buffer.from('1\n'.repeat(8192));
  const endless = new Readable({ read: () => (sent += chunk.length) && endless.push(chunk) });
  const rows = db.csv(endless, { header: false, schema: { n: types.int() } }).rows();
  t.deepEqual((await rows.next()).value, { n: 1 });
  await setTimeout(200);
  t.true(sent < 2 ** 21, `${sent} bytes`);
  await rows.return();
  t.true(endless.destroyed);
  t.is(db.stats().spilledBytes, 0);
});

test('an abort ends a wait for a stream that has gone silent', async (t) => {
  const [db, silent] = [await openDb(t), new PassThrough()];
  await t.throwsAsync(db.csv(silent).count({ signal: AbortSignal.timeout(30) }), {
    any: true,
    name: 'TimeoutError',
  });
  t.true(silent.destroyed);
});

test('a named pipe is read as a stream', async (t) => {
  const path = newPath();
  execFileSync('mkfifo', [path]);
  const db = await openDb(t);
  const [rows] = await Promise.all([db.csv(path).toArray(), writeFile(path, PLAIN)]);
  assertRows(t, rows, ROWS);
});

test('output is compressed by its extension, or as asked', async (t) => {
  const rows = (await openDb(t)).from(ROWS, Wide);
  const [path, stream] = [`${newPath()}.GZ`, new PassThrough()];
  await rows.writeCsv(path);
  t.true(gunzipSync(readFileSync(path)).equals(PLAIN));
  const [sent] = await Promise.all([
    buffer(stream),
    rows.writeCsv(stream, { compression: 'gzip' }),
  ]);
  t.true(gunzipSync(sent).equals(PLAIN));
  await rows.limit(0).writeCsv(path, { header: false });
  t.is(gunzipSync(readFileSync(path)).length, 0);
});
