import pl from 'nodejs-polars';
import { pathOf } from '../data/table.js';
import { choose } from '../harness/options.js';

const TYPES = {
  boolean: pl.Bool,
  int32: pl.Int32,
  int: pl.Int64,
  float: pl.Float64,
  string: pl.String,
  timestamp: pl.Datetime('ms'),
};

// On no workload was another variant measurably faster than `sink`; to compare them on another
// machine, name them in `--engines`. They are synchronous because `collect` was slower.
const VARIANTS = {
  sink: (frame, output, writer, maintainOrder) =>
    writer.sink(frame, output, maintainOrder).collectSync({ engine: 'streaming' }),
  streaming: (frame, output, writer) =>
    writer.write(frame.collectSync({ engine: 'streaming' }), output),
  'in-memory': (frame, output, writer) =>
    writer.write(frame.collectSync({ engine: 'in-memory' }), output),
};

// Snappy is what the others write, and is faster than its default, zstd.
const WRITERS = {
  csv: {
    sink: (frame, output, maintainOrder) => frame.sinkCSV(output, { maintainOrder }),
    write: (rows, output) => rows.writeCSV(output),
  },
  parquet: {
    sink: (frame, output, maintainOrder) =>
      frame.sinkParquet(output, { maintainOrder, compression: 'snappy' }),
    write: (rows, output) => rows.writeParquet(output, { compression: 'snappy' }),
  },
};

const READERS = {
  csv: (path, schema) => pl.scanCSV(path, { schema }),
  // It takes no schema, and infers one from the first rows.
  ndjson: (path) => pl.scanJson(path),
  parquet: (path) => pl.scanParquet(path),
  txt: (path, schema) => pl.scanCSV(path, { schema, hasHeader: false, sep: '\t' }),
};

export const version = () => pl.version;

/** @returns {import('./index.js').Session} */
export function open({ data, threads, variant = 'sink' }) {
  // Polars reads this when its thread pool first starts.
  process.env.POLARS_MAX_THREADS = String(threads);
  const execute = choose('variant', variant, VARIANTS);
  const scan = (table) => READERS[table.format ?? 'csv'](pathOf(table, data), schemaOf(table));
  return {
    write: (query, output) =>
      execute(translate(query, scan), output, WRITERS[query.to ?? 'csv'], 'orderBy' in query),
    close() {},
  };
}

function schemaOf({ columns }) {
  return Object.fromEntries(columns.map(({ name, type }) => [name, TYPES[type]]));
}

function translate({ from, countsWords, where, join, group, select, orderBy, limit }, scan) {
  let frame = scan(from);
  if (countsWords) {
    const words = frame.select(pl.col('line').str.split(' ').alias('word')).explode('word');
    frame = words.groupBy(['word'], { maintainOrder: false }).agg(pl.len().alias('n'));
  }
  if (where) frame = frame.filter(pl.col(where.column).gt(where.above));
  if (join) frame = frame.join(scan(join.table), { leftOn: join.left, rightOn: join.right });
  if (group) {
    // Unlike Polars in Python, this binding keeps the groups in order unless told not to.
    frame = frame
      .groupBy(group.by, { maintainOrder: false })
      .agg(pl.len().alias('n'), pl.col(group.sum).sum().alias('total'));
  }
  if (select) frame = frame.select(...select);
  if (orderBy) {
    frame = frame.sort({
      by: orderBy.map((key) => key.column),
      descending: orderBy.map((key) => key.descending),
      nullsLast: true,
    });
  }
  if (limit) frame = frame.limit(limit);
  return frame;
}
