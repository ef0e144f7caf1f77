import { connect, listsOf, schemaOf } from '../engines/spillway.js';

export { version } from '../engines/spillway.js';

/** @returns {Promise<import('./index.js').Store>} */
export async function open({ layout, ...job }) {
  const db = await connect(job);
  const store = await (layout.lists ? openLists : openTable)(db, layout);
  return { ...store, close: () => db.close() };
}

async function openTable(db, layout) {
  const { key, index } = layout;
  const table = await db.table(layout.name, schemaOf(layout), {
    ...(key.length > 0 && { key: key[0] }),
    ...(index && { indexes: { [index]: { on: [index] } } }),
  });
  return {
    insertMany: (orders) => table.insertMany(orders),
    insert: (order) => table.insert(order),
    update: (id, changes) => table.update(id, changes),
    get: (id) => table.get(id),
    indexRange: ({ from, to }) => table.where((row) => row[index].between(from, to)).toArray(),
    scan: (visit) => scan(table, visit),
  };
}

async function openLists(db, layout) {
  const lists = await listsOf(db, layout);
  return {
    insertMany: (elements) => lists.addMany(elements),
    listRange: ({ owner, from, to }) => lists.of(owner).range(from, to),
    scan: (visit) => scan(lists.query(), visit),
  };
}

async function scan(query, visit) {
  for await (const batch of query.batches()) {
    for (const row of batch) visit(row);
  }
}
