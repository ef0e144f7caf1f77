// Scratch files, under one folder that is removed when the test file ends.

import { mkdtempSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import test from 'ava';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'spillway-test-')));
test.after.always(() => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(root, 'case-'));

/** A path that is alone in its folder, so that anything left beside it shows. */
export const newPath = (name = 'output.csv') => join(newFolder(), name);

export const filesBeside = (path) => readdirSync(dirname(path));

export function newFile(content, name = 'input.csv') {
  const path = newPath(name);
  writeFileSync(path, content);
  return path;
}

/** Runs are unlinked as they are made, so only the descriptor table shows them. Linux only. */
export function openFilesIn(folder) {
  const targets = readdirSync('/proc/self/fd').map((descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`);
    } catch {
      return ''; // Closed since it was listed.
    }
  });
  return targets.filter((target) => target.startsWith(folder));
}
