// Parquet and Arrow, ours and the oracles'.

import { DuckDBInstance } from '@duckdb/node-api';
import { newPath } from './files.js';

const format = (source, write) => ({
  read: (db, input, options) => db[source](input, options),
  /** Resolves to the path of a new file that has the query's rows. */
  async write(query) {
    const path = newPath(`rows.${source}`);
    await write(query, path);
    return path;
  },
});

export const FORMATS = {
  Parquet: format('parquet', (query, to) => query.writeParquet(to)),
  'an Arrow file': format('arrow', (query, to) => query.writeArrow(to)),
  'an Arrow stream': format('arrow', (query, to) => query.writeArrow(to, { format: 'stream' })),
};

/** DuckDB, to be closed when the test ends. */
export async function openDuck(t) {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  t.teardown(() => (connection.closeSync(), instance.closeSync()));
  const select = async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();
  return {
    select,
    /** Resolves to the path of a Parquet file that has the result of `sql`. */
    async write(sql, options = 'COMPRESSION snappy') {
      const path = newPath('duck.parquet');
      await select(`COPY (${sql}) TO '${path}' (FORMAT parquet, ${options})`);
      return path;
    },
    /** Asserts that two queries give the same rows, in the same order. */
    async assertSame(found, expected, message) {
      const all = (sql) => `SELECT list(rows) FROM (${sql}) AS rows`;
      const [[isSame]] = await select(
        `SELECT (${all(found)}) IS NOT DISTINCT FROM (${all(expected)})`,
      );
      if (!isSame) t.deepEqual(await select(found), await select(expected), message);
      t.true(isSame, message);
    },
  };
}
