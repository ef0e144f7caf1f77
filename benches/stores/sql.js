// What the two SQL stores share.

export function createTable({ columns, key }, types) {
  const parts = columns.map(({ name, type }) => `${name} ${types[type]}`);
  if (key.length > 0) parts.push(`PRIMARY KEY (${key})`);
  return `CREATE TABLE IF NOT EXISTS orders (${parts})`;
}

/** Both drivers give arrays faster than objects, even with this step added. */
export function toOrder([id, customer, sku, city, amount, placed, note, owner]) {
  // DuckDB gives 64-bit integers as bigints.
  const order = { id: Number(id), customer, sku, city, amount, placed: Number(placed), note };
  if (owner !== undefined) order.owner = owner;
  return order;
}
