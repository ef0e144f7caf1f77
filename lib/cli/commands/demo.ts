import { stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { count, desc, type RunOptions } from '../../index.js';
import { Customer, customers, Order, orders } from '../demo-data.js';
import { explainOption, planOf, type ExplainMode } from '../explain.js';
import { addResourceFlags, wholeNumber } from '../flags.js';
import { figure, mebibytes, withProgress } from '../progress.js';
import { inSession, type Resources, type Session } from '../session.js';

const ORDERS_PER_CUSTOMER = 8;
const ROWS_SHOWN = 5;

interface DemoFlags extends Resources {
  orders: number;
  explain?: ExplainMode;
}

interface Shop {
  orders: string;
  customers: string;
}

export function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('generate data many times the memory budget, then join, group and sort it')
    .option('--orders <n>', 'how many orders to generate', wholeNumber, 4_000_000)
    .addOption(explainOption())
    .action((flags: DemoFlags) => inSession(flags, (session) => demo(session, flags)));
  addResourceFlags(command, '16MiB');
}

async function demo(session: Session, { orders: orderCount, explain }: DemoFlags): Promise<void> {
  const { db } = session;
  const shop = await generate(session, orderCount);

  console.log('\nJoining orders to customers, grouping by customer and sorting by total');
  const ranking = db
    .csv(shop.orders, { schema: Order })
    .join(db.csv(shop.customers, { schema: Customer }), { on: { customer: 'cid' } })
    .groupBy('customer', 'name', 'country')
    .aggregate((order) => ({ orders: count(), total: order.amount.sum().round(2) }))
    .orderBy(desc('total'), 'customer');
  if (explain) {
    console.log(await timed(session, (options) => planOf(ranking, explain, options)));
    return;
  }
  const report = await session.scratchFile('report.csv');
  const { rows } = await timed(session, (options) => ranking.writeCsv(report, options));

  console.log(`\nThe first of ${figure(rows)} rows`);
  console.table(
    await db
      .csv(report, { schema: await ranking.schema() })
      .limit(ROWS_SHOWN)
      .toArray(),
  );

  const { memory, spilledBytes } = db.stats();
  const resident = process.resourceUsage().maxRSS * 1024;
  console.log(`Peak memory: ${mebibytes(memory.peak)} of a ${mebibytes(memory.budget)} budget`);
  console.log(`Whole process, with Node and the generator: ${mebibytes(resident)}`);
  console.log(`Spilled to disk: ${mebibytes(spilledBytes)}`);
}

async function generate(session: Session, orderCount: number): Promise<Shop> {
  const { db } = session;
  const customerCount = Math.ceil(orderCount / ORDERS_PER_CUSTOMER);
  const shop = {
    orders: await session.scratchFile('orders.csv'),
    customers: await session.scratchFile('customers.csv'),
  };

  console.log(`Generating ${figure(orderCount)} orders and ${figure(customerCount)} customers`);
  await timed(session, async (options) => {
    await db.from(customers(customerCount), Customer).writeCsv(shop.customers, options);
    await db.from(orders(orderCount, customerCount), Order).writeCsv(shop.orders, options);
  });

  const bytes = (await stat(shop.orders)).size + (await stat(shop.customers)).size;
  const ratio = (bytes / db.stats().memory.budget).toFixed(1);
  console.log(`  ${mebibytes(bytes)} of CSV, ${ratio} times the memory budget`);
  return shop;
}

async function timed<T>(
  { signal }: Session,
  work: (options: RunOptions) => Promise<T>,
): Promise<T> {
  const start = performance.now();
  const result = await withProgress(' ', signal, work);
  console.log(`  done in ${((performance.now() - start) / 1000).toFixed(2)} s`);
  return result;
}
