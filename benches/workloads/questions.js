// The ten group-by and five join questions of db-benchmark, from stored tables to a CSV file.

import { groupTable, joinTables } from '../data/questions.js';
import { columns } from '../data/table.js';
import { storedQuery } from './tables.js';

const ROWS = 10_000_000;
const GOALS = { memory: '256MiB', target: 0.5, mean: { of: 'questions', target: 1 } };

export const QUESTIONS = {
  'group-1': grouping({
    by: ['id1'],
    gives: { v1: 'int' },
    sql: 'sum(v1) AS v1',
    spillway: (r) => ({ v1: r.v1.sum() }),
  }),
  'group-2': grouping({
    by: ['id1', 'id2'],
    gives: { v1: 'int' },
    sql: 'sum(v1) AS v1',
    spillway: (r) => ({ v1: r.v1.sum() }),
  }),
  'group-3': grouping({
    by: ['id3'],
    gives: { v1: 'int', v3: 'float' },
    sql: 'sum(v1) AS v1, avg(v3) AS v3',
    spillway: (r) => ({ v1: r.v1.sum(), v3: r.v3.mean() }),
  }),
  'group-4': grouping({
    by: ['id4'],
    gives: { v1: 'float', v2: 'float', v3: 'float' },
    sql: 'avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3',
    spillway: (r) => ({ v1: r.v1.mean(), v2: r.v2.mean(), v3: r.v3.mean() }),
  }),
  'group-5': grouping({
    by: ['id6'],
    gives: { v1: 'int', v2: 'int', v3: 'float' },
    sql: 'sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3',
    spillway: (r) => ({ v1: r.v1.sum(), v2: r.v2.sum(), v3: r.v3.sum() }),
  }),
  'group-6': grouping({
    by: ['id4', 'id5'],
    gives: { median_v3: 'float', sd_v3: 'float' },
    sql: 'quantile_cont(v3, 0.5) AS median_v3, stddev(v3) AS sd_v3',
    spillway: (r) => ({ median_v3: r.v3.median(), sd_v3: r.v3.stddev() }),
  }),
  'group-7': grouping({
    by: ['id3'],
    gives: { range_v1_v2: 'int' },
    sql: 'max(v1) - min(v2) AS range_v1_v2',
    spillway: (r) => ({ range_v1_v2: r.v1.max().sub(r.v2.min()) }),
  }),
  'group-8': groupQuestion(() => ({
    columns: columns({ id6: 'int32', v3: 'float' }),
    // DuckDB's `max(x, n)` is faster than filtering on `row_number()`.
    sql: 'SELECT id6, unnest(max(v3, 2)) AS v3 FROM g1 GROUP BY id6',
    spillway: ([g1], { desc }) => g1.select('id6', 'v3').groupBy('id6').top(2, desc('v3')),
  })),
  'group-9': grouping({
    by: ['id2', 'id4'],
    gives: { r2: 'float' },
    sql: 'pow(corr(v1, v2), 2) AS r2',
    spillway: (r) => ({ r2: r.v1.corr(r.v2).pow(2) }),
  }),
  'group-10': grouping({
    by: ['id1', 'id2', 'id3', 'id4', 'id5', 'id6'],
    gives: { v3: 'float', n: 'int' },
    sql: 'sum(v3) AS v3, count(*) AS n',
    spillway: (r, { count }) => ({ v3: r.v3.sum(), n: count() }),
  }),
  'join-1': joining('small', 'id1', 'inner'),
  'join-2': joining('medium', 'id2', 'inner'),
  'join-3': joining('medium', 'id2', 'left'),
  'join-4': joining('medium', 'id5', 'inner'),
  'join-5': joining('big', 'id3', 'inner'),
};

function groupQuestion(describe) {
  return ({ rows = ROWS }) => {
    const from = groupTable(rows);
    return { ...storedQuery({ from, written: describe(from) }, [from]), ...GOALS };
  };
}

function grouping({ by, gives, sql, spillway }) {
  return groupQuestion((table) => ({
    columns: [
      ...by.map((key) => table.columns.find(({ name }) => name === key)),
      ...columns(gives).map((column) => ({ ...column, inexact: column.type === 'float' })),
    ],
    sql: `SELECT ${by}, ${sql} FROM g1 GROUP BY ${by}`,
    spillway: ([g1], api) => g1.groupBy(...by).aggregate((r) => spillway(r, api)),
  }));
}

/** The result has every column of both sides, and the key once. */
function joining(size, on, kind) {
  return ({ rows = ROWS }) => {
    const tables = joinTables(rows);
    const [from, table] = [tables.x, tables[size]];
    const suffix = `_${size}`;
    const clashes = (name) => from.columns.some((column) => column.name === name);
    const renamed = (name) => (clashes(name) ? name + suffix : name);
    const added = table.columns.filter(({ name }) => name !== on);
    const written = {
      columns: [
        ...from.columns,
        ...added.map((column) => ({ ...column, name: renamed(column.name) })),
      ],
      sql: `SELECT l.*, ${added.map(({ name }) => `r.${name} AS ${renamed(name)}`)}
            FROM ${from.name} l ${kind} JOIN ${table.name} r USING (${on})`,
      spillway: ([left, right]) => left.join(right, { on, kind, suffix }),
    };
    return { ...storedQuery({ from, join: { table }, written }, Object.values(tables)), ...GOALS };
  };
}
