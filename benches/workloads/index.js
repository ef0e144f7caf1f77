// Everything that measure.js can measure, by name.

import { choose } from '../harness/options.js';
import { FILES } from './files.js';
import { LIMITS } from './limits.js';
import { PARQUET } from './parquet.js';
import { QUESTIONS } from './questions.js';
import { SERVICE, SINGLE_WRITES } from './service.js';
import { TABLES } from './tables.js';
import { TEXT } from './text.js';

/**
 * @typedef {object} Workload
 * @property {number} rows
 * @property {string} memory Spillway's budget, unless the user gives another.
 * @property {'engines' | 'stores'} adapters The folder of the modules that it drives.
 * @property {string[]} engines Those that take part.
 * @property {Record<string, string>} [leftOut] Peers that do not, each with the reason.
 * @property {number} [target] The ratio to aim for: the fastest peer's time over Spillway's.
 * @property {{ of: string, target: number }} [mean] The set of workloads that it belongs to, and the
 *   target for the geometric mean of their ratios.
 * @property {import('../data/table.js').Table[]} [files] The files that it reads.
 * @property {import('../harness/databases.js').Recipe} [database] What it starts from.
 * @property {(job: Job) => Promise<Measurement>} measure
 * @property {(jobs: (Job & Measurement)[]) => Promise<void>} [compare] Throws unless these finished
 *   jobs, one for each engine, agree.
 *
 * @typedef {object} Job
 * @property {string} engine
 * @property {string} data The folder that holds the CSV files.
 * @property {string} [database] The folder of the database to open.
 * @property {string} output Where the result goes: a CSV file, or the database that was written.
 * @property {string} memory Spillway's budget. The peers have none.
 * @property {number} threads
 *
 * @typedef {import('../harness/observe.js').Cost & { checksum?: object }} Measurement
 */

export const ENGINES = ['spillway', 'duckdb', 'polars', 'sqlite', 'lmdb'];

/** The workloads that have peers and a target. Each is a function of `{ suite, rows }`. */
export const FAMILIES = {
  files: FILES,
  text: TEXT,
  parquet: PARQUET,
  tables: TABLES,
  questions: QUESTIONS,
  service: SERVICE,
};

const WORKLOADS = {
  ...FILES,
  ...TEXT,
  ...PARQUET,
  ...TABLES,
  ...QUESTIONS,
  ...SERVICE,
  ...SINGLE_WRITES,
  ...LIMITS,
};

export const WORKLOAD_NAMES = Object.keys(WORKLOADS);

/** @returns {Workload} */
export function workloadFor(name, { suite, rows }) {
  return choose('workload', name, WORKLOADS)({ suite, rows });
}

/** Replaces each family's name with those of its workloads. */
export function expandFamilies(names) {
  const choices = {};
  for (const [family, workloads] of Object.entries(FAMILIES)) {
    choices[family] = Object.keys(workloads);
    for (const name of choices[family]) choices[name] = [name];
  }
  return names.flatMap((name) => choose('workload', name, choices));
}
