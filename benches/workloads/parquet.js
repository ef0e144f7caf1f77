// The queries of files.js, from Parquet to Parquet.

import { fileWorkload } from './files.js';
import { queryFor } from './queries.js';

export const PARQUET = {
  'parquet-sort': parquetQuery('sort'),
  'parquet-join': parquetQuery('join'),
  'parquet-group': parquetQuery('group'),
};

const inParquet = (table) => ({ ...table, format: 'parquet' });

function parquetQuery(name) {
  return (size) => {
    const query = queryFor(name, size);
    const join = query.join && { ...query.join, table: inParquet(query.join.table) };
    return fileWorkload(
      { ...query, from: inParquet(query.from), join, to: 'parquet' },
      { target: 1.5 },
    );
  };
}
