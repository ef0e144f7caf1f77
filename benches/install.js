// Installs the peers unless they are there already. Polars' platform packages ask for Node 22, so
// on Node 20 npm skips them wherever they are optional. They do work, once installed by name.

import { execSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { packageVersion } from './harness/versions.js';

const cwd = import.meta.dirname;
const { dependencies } = JSON.parse(readFileSync(`${cwd}/package.json`, 'utf8'));

function npm(command) {
  execSync(`npm ${command} --no-save --no-audit --no-fund --loglevel=error`, {
    cwd,
    stdio: ['ignore', process.stderr, process.stderr],
  });
}

const isInstalled = ([name, version]) => packageVersion(`node_modules/${name}`) === version;

function polarsLoads() {
  return spawnSync(process.execPath, ['-e', 'require("nodejs-polars")'], { cwd }).status === 0;
}

function polarsPlatformPackage() {
  const libc = process.report.getReport().header.glibcVersionRuntime ? '-gnu' : '-musl';
  const abi = { linux: libc, win32: '-msvc' }[process.platform] ?? '';
  return `nodejs-polars-${process.platform}-${process.arch}${abi}@${dependencies['nodejs-polars']}`;
}

if (!Object.entries(dependencies).every(isInstalled)) npm('install');
if (!polarsLoads()) npm(`install ${polarsPlatformPackage()}`);
