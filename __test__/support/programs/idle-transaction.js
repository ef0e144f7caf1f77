// Writes in a transaction, prints a line, and holds the transaction open until it is stopped.

import { once } from 'node:events';
import { open } from 'spillway';

const { path, options } = JSON.parse(process.argv[2]);

const db = await open(path, options);
const items = await db.table('items');
await db.transaction(async () => {
  await items.deleteWhere((r) => r.id.isNotNull());
  console.log('holding');
  await once(process.stdin.resume(), 'end');
});
await db.close();
