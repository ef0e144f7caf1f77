// Compares results by value, since each engine spells numbers and times in its own way.

import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { headerOf } from '../data/table.js';
import { connect, readCsv, READERS, TYPES } from '../engines/duckdb.js';
import { outputColumns } from '../workloads/queries.js';

const RELATIVE_TOLERANCE = 1e-9;
/** For a correlation near zero, whose rounding error is not in proportion to it. */
const ABSOLUTE_TOLERANCE = 1e-18;

/** Throws unless all the files hold the same result of `query`. */
export async function assertSameAnswers(query, files) {
  const [reference, ...others] = files.toReversed();
  const columns = outputColumns(query);
  // Where the order is open, sorting by the exact columns (a group's key is among them) fixes one.
  const exactNames = columns.filter(({ inexact }) => !inexact).map(({ name }) => name);
  const order = query.orderBy ? '' : `ORDER BY ${exactNames}`;
  const read = READERS[query.to ?? 'csv'];
  const typed = columns.map(({ name, type }) => `${name}::${TYPES[type]} AS ${name}`);

  const { connection, close } = await connect();
  try {
    const select = async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();
    await select("SET TimeZone = 'UTC'");
    const load = async (table, path) => {
      if (query.to !== 'parquet') await assertHeader(path, headerOf(columns));
      if (query.join?.inKeyOrder) await assertAscending(select, path, columns, query.join.left);
      const [[rows]] = await select(
        `CREATE OR REPLACE TABLE ${table} AS SELECT ${typed} FROM ${read(path, columns)} ${order}`,
      );
      return rows;
    };

    const expectedRows = await load('expected', reference);
    for (const path of others) {
      const rows = await load('found', path);
      if (rows !== expectedRows) {
        throw new Error(`${path} has ${rows} rows, but ${reference} has ${expectedRows}`);
      }
      const [difference] = await select(
        `SELECT found::VARCHAR, expected::VARCHAR FROM found POSITIONAL JOIN expected
         WHERE ${columns.map(differs).join(' OR ')} LIMIT 1`,
      );
      if (difference) {
        throw new Error(
          `${path} has\n  ${difference[0]}\nwhere ${reference} has\n  ${difference[1]}`,
        );
      }
    }
  } finally {
    close();
  }
}

function differs({ name, inexact }) {
  const [found, expected] = [`found.${name}`, `expected.${name}`];
  const distinct = `${found} IS DISTINCT FROM ${expected}`;
  const tolerance = `${RELATIVE_TOLERANCE} * abs(${expected}) + ${ABSOLUTE_TOLERANCE}`;
  // In DuckDB, NaN is above every number, so it would be a tolerance that anything meets.
  const close = `isfinite(${expected}) AND abs(${found} - ${expected}) <= ${tolerance}`;
  return inexact ? `(${distinct} AND (${close}) IS NOT TRUE)` : distinct;
}

async function assertAscending(select, path, columns, key) {
  const [descent] = await select(
    `SELECT lag(${key}) OVER () AS previous, ${key} FROM ${readCsv(path, columns)}
     QUALIFY ${key} < previous LIMIT 1`,
  );
  if (descent) throw new Error(`${path} has the ${key} ${descent[1]} after ${descent[0]}`);
}

async function assertHeader(path, expected) {
  const input = createReadStream(path);
  const { value: found } = await createInterface({ input })[Symbol.asyncIterator]().next();
  input.destroy();
  if (found !== expected) throw new Error(`${path} has the header ${found}, not ${expected}`);
}
