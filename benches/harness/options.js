// Command-line options, declared once for all the programs here.

import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

/**
 * @typedef {object} Option
 * @property {string} help
 * @property {string} [default]
 * @property {(text: string) => unknown} [parse]
 */

const BYTES_PER_UNIT = { MB: 1e6, GB: 1e9, MiB: 2 ** 20, GiB: 2 ** 30 };

export const list = (text) => text.split(',');

/** `npm start` runs in this package's folder, but its user means the one they are in. */
export const path = (text) => resolve(process.env.INIT_CWD ?? '', text);

export function positiveInteger(text) {
  const value = Number(text);
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new RangeError(`expected a positive integer, found ${text}`);
}

export function bytes(text) {
  const [, count, unit] = /^(\d+(?:\.\d+)?)(\w+)$/.exec(text) ?? [];
  if (unit in BYTES_PER_UNIT) return count * BYTES_PER_UNIT[unit];
  throw new RangeError(`expected a size such as 64MiB or 5GB, found ${text}`);
}

/** A size that is passed on as text, but refused now if it is malformed. */
export function validSize(text) {
  bytes(text);
  return text;
}

/** `choices[name]`, or an error that lists what there is. */
export function choose(what, name, choices) {
  if (Object.hasOwn(choices, name)) return choices[name];
  throw new RangeError(`unknown ${what} ${name}; try ${Object.keys(choices).join(', ')}`);
}

export const MACHINE_OPTIONS = {
  threads: {
    help: 'threads for each engine',
    default: String(availableParallelism()),
    parse: positiveInteger,
  },
  data: {
    help: 'folder for inputs, databases, outputs and spills',
    default: join(tmpdir(), 'spillway-bench'),
    parse: path,
  },
};

export const JOB_OPTIONS = {
  suite: {
    help: 'orders or events; service work has only orders, and questions their own',
    default: 'orders',
  },
  rows: {
    help: 'rows in the main table; all else scales with it',
    parse: positiveInteger,
  },
  memory: { help: "Spillway's budget (default: 64MiB; service work 128MiB, questions 256MiB)" },
  ...MACHINE_OPTIONS,
};

export const REBUILD_OPTION = {
  rebuild: { help: 'engines whose cached databases are built afresh', parse: list },
};

/**
 * Reads the process's arguments, or exits with the usage.
 * @param {Record<string, Option>} options
 */
export function readOptions(options) {
  const entries = Object.entries(options);
  const types = Object.fromEntries(entries.map(([name]) => [name, { type: 'string' }]));
  try {
    const { values } = parseArgs({ options: { ...types, help: { type: 'boolean' } } });
    if (values.help) {
      console.log(usage(entries));
      process.exit(0);
    }
    return Object.fromEntries(
      entries.map(([name, { default: fallback, parse = String }]) => {
        const text = values[name] ?? fallback;
        return [name, text === undefined ? undefined : parse(text)];
      }),
    );
  } catch (error) {
    console.error(`${error.message}\n\n${usage(entries)}`);
    process.exit(2);
  }
}

function usage(entries) {
  const lines = entries.map(([name, { help, default: fallback }]) => {
    return `  --${name.padEnd(10)}${help}${fallback ? ` (default: ${fallback})` : ''}`;
  });
  return ['Options:', ...lines].join('\n');
}
