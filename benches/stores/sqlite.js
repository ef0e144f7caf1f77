import Database from 'better-sqlite3';
import { packageVersion } from '../harness/versions.js';
import { createTable, toOrder } from './sql.js';

const TYPES = { int32: 'INTEGER', int: 'INTEGER', float: 'REAL', string: 'TEXT' };

const PRAGMAS = [
  'journal_mode = WAL',
  // In WAL mode better-sqlite3 defaults to NORMAL, which does not sync a commit.
  'synchronous = FULL',
  // Either has room for the whole database. A negative cache size is in KiB.
  `cache_size = -${2 ** 20}`,
  `mmap_size = ${2 ** 30}`,
];

export const version = () => packageVersion('node_modules/better-sqlite3');

/** @returns {import('./index.js').Store} */
export function open({ database, layout }) {
  const db = new Database(`${database}/data.sqlite`);
  for (const pragma of PRAGMAS) db.pragma(pragma);
  // A single integer key is the row id. For a composite one, this clusters the rows by it.
  db.exec(`${createTable(layout, TYPES)} ${layout.lists ? 'WITHOUT ROWID' : ''}`);
  if (layout.index) db.exec(`CREATE INDEX IF NOT EXISTS secondary ON orders (${layout.index})`);

  const select = (clauses, columns = '*') =>
    db.prepare(`SELECT ${columns} FROM orders ${clauses}`).raw();
  const everything = select('');
  const byId = select('WHERE id = ?');
  const byIndex = layout.index && select(`WHERE ${layout.index} BETWEEN ? AND ?`);
  const byOwner =
    layout.lists && select('WHERE owner = ? AND id BETWEEN ? AND ?', elementColumns(layout));
  const insert = inserter(db, layout);
  return {
    insertMany: db.transaction((orders) => {
      for (const order of orders) insert(order);
    }),
    insert,
    get: (id) => toOrder(byId.get(id)),
    indexRange: ({ from, to }) => byIndex.all(from, to).map(toOrder),
    listRange: ({ owner, from, to }) => byOwner.all(owner, from, to).map(toOrder),
    scan(visit) {
      for (const row of everything.iterate()) visit(toOrder(row));
    },
    close: () => db.close(),
  };
}

function elementColumns({ columns }) {
  return columns.map(({ name }) => name).filter((name) => name !== 'owner');
}

/** Binds by position, which is faster than by name. */
function inserter(db, { columns, lists }) {
  const statement = db.prepare(`INSERT INTO orders VALUES (${columns.map(() => '?')})`);
  return ({ id, customer, sku, city, amount, placed, note, owner }) =>
    lists
      ? statement.run(id, customer, sku, city, amount, placed, note, owner)
      : statement.run(id, customer, sku, city, amount, placed, note);
}
