import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import test from 'ava';

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));

test('the examples in types/ compile against the published declarations', (t) => {
  const compiler = fromHere('../node_modules/typescript/bin/tsc');
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [compiler, '--project', fromHere('types')],
    { encoding: 'utf8' },
  );
  t.is(stdout + stderr, '');
  t.is(status, 0);
});
