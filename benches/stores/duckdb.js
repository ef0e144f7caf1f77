import { connect, TYPES } from '../engines/duckdb.js';
import { createTable, toOrder } from './sql.js';

export { version } from '../engines/duckdb.js';

/** @returns {Promise<import('./index.js').Store>} */
export async function open({ layout, ...job }) {
  const { connection, close } = await connect(job);
  await connection.run(createTable(layout, TYPES));
  return {
    async insertMany(orders) {
      // On its own, the appender would commit each time that its buffer fills.
      await connection.run('BEGIN');
      const appender = await connection.createAppender('orders');
      for (const order of orders) append(appender, order);
      appender.closeSync();
      await connection.run('COMMIT');
    },
    async scan(visit) {
      const result = await connection.stream('FROM orders');
      for await (const rows of result.yieldRows()) {
        for (const row of rows) visit(toOrder(row));
      }
    },
    close,
  };
}

function append(appender, { id, customer, sku, city, amount, placed, note, owner }) {
  appender.appendBigInt(BigInt(id));
  appender.appendInteger(customer);
  appender.appendVarchar(sku);
  appender.appendVarchar(city);
  appender.appendDouble(amount);
  appender.appendBigInt(BigInt(placed));
  appender.appendVarchar(note);
  if (owner !== undefined) appender.appendVarchar(owner);
  appender.endRow();
}
