// Queries from NDJSON and from lines of text, to a CSV file.

import { books } from '../data/books.js';
import { fileWorkload } from './files.js';
import { queryFor } from './queries.js';

export const TEXT = {
  'ndjson-filter'({ rows = 5_000_000 }) {
    const query = queryFor('filter', { suite: 'orders', rows });
    return fileWorkload({ ...query, from: { ...query.from, format: 'ndjson' } }, { target: 1.5 });
  },
  'word-count': ({ rows = 3_000_000 }) =>
    fileWorkload({ from: books(rows), countsWords: true }, { target: 2 }),
};
