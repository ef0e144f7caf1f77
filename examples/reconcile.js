// Reconciles two exports of the same payments, the shop's and the bank's, with a full join.
//
//   node examples/reconcile.js

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { count, open, t, when } from 'spillway';

const Payment = { reference: t.string(), amount: t.decimal(12, 2) };

function* payments({ lost, mistyped }) {
  for (let n = 1; n <= 50_000; n++) {
    const cents = 500 + ((n * 37) % 20_000) + (mistyped.includes(n) ? 90 : 0);
    if (!lost.includes(n)) yield { reference: `P${100_000 + n}`, amount: (cents / 100).toFixed(2) };
  }
}

const db = await open({ memory: '16MiB' });
const folder = await mkdtemp(join(tmpdir(), 'reconcile-'));
const [shopFile, bankFile] = [join(folder, 'shop.csv'), join(folder, 'bank.csv')];
await db.from(payments({ lost: [31_007], mistyped: [] }), Payment).writeCsv(shopFile);
await db
  .from(payments({ lost: [212, 48_950], mistyped: [7_400] }), Payment)
  .orderBy('amount')
  .writeCsv(bankFile);

const shop = db.csv(shopFile, { schema: Payment }).rename({ amount: 'billed' });
const bank = db.csv(bankFile, { schema: Payment }).rename({ amount: 'paid' });

// A full join keeps the rows that only one side has. `isNot` treats their nulls as values.
const differences = shop
  .join(bank, { on: 'reference', kind: 'full' })
  .where((p) => p.billed.isNot(p.paid))
  .derive((p) => ({
    problem: when(p.paid.isNull(), 'unpaid', when(p.billed.isNull(), 'unbilled', 'amounts differ')),
  }));

for await (const { reference, problem, billed, paid } of differences.orderBy('reference')) {
  console.log(`${reference} ${problem}: billed ${billed ?? 'nothing'}, paid ${paid ?? 'nothing'}`);
}

const { found, owed } = await differences
  .aggregate((p) => ({ found: count(), owed: p.billed.sum().sub(p.paid.sum()) }))
  .first();
console.log(`${found} differences; the shop billed ${owed} more than the bank received`);

await db.close();
await rm(folder, { recursive: true });
