import { existsSync, readFileSync } from 'node:fs';

/** The version of the package in `folder`, which is relative to benches/, if there is one. */
export function packageVersion(folder) {
  const manifest = new URL(`../${folder}/package.json`, import.meta.url);
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).version : undefined;
}
