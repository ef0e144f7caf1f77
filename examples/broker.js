// A broker's accounts, each with a list of its trades, read by date range.
//
//   node examples/broker.js [database file]

import { count, desc, open, t } from 'spillway';

const Account = { id: t.string(), name: t.string(), cash: t.float() };
const Trade = { at: t.timestamp(), ticker: t.string(), qty: t.int32(), price: t.float() };

const [path] = process.argv.slice(2);
const db = await (path ? open(path) : open());
const accounts = await db.table('accounts', Account, { key: 'id' });
const trades = await db.largeList('trades', { owner: t.string(), element: Trade, key: 'at' });

/** The trade is recorded and paid for, or neither. */
function buy(id, trade) {
  return db.transaction(async () => {
    await trades.of(id).add(trade);
    const cash = accounts.get(id).cash - trade.qty * trade.price;
    if (cash < 0) throw new RangeError(`account ${id} cannot afford ${trade.qty} ${trade.ticker}`);
    await accounts.update(id, { cash });
  });
}

/** A trade on each of the first `days` days of 2031. */
function* history(days) {
  const tickers = ['IBM', 'AAPL', 'NVDA'];
  for (let day = 0; day < days; day++) {
    const at = new Date(Date.UTC(2031, 0, 1 + day, 15));
    yield { at, ticker: tickers[day % 3], qty: 10 + (day % 7), price: 100 + (day % 50) };
  }
}

if (accounts.stats().rows === 0) {
  await db.transaction(async () => {
    await accounts.insertMany([
      { id: '1985672', name: 'Ada Berg', cash: 50_000 },
      { id: '2210443', name: 'Chen Costa', cash: 1_000 },
    ]);
    await trades.of('1985672').addMany(history(365));
    await trades.of('2210443').addMany(history(30));
  });
  const order = { at: new Date('2032-01-02T15:00:00Z'), ticker: 'IBM', qty: 100, price: 150 };
  await buy('1985672', order);
  await buy('2210443', order).catch((error) => console.log(`Refused: ${error.message}`));
}

for await (const { id, name, cash } of accounts) {
  console.log(`${name} has ${cash} in cash and ${trades.of(id).size()} trades`);
}

console.log("Ada's trades from 1 to 3 March:");
const ada = trades.of('1985672');
for (const trade of await ada.range(new Date('2031-03-01'), new Date('2031-03-03T23:59:59.999Z'))) {
  console.log(
    `  ${trade.at.toISOString().slice(0, 10)} ${trade.qty} ${trade.ticker} at ${trade.price}`,
  );
}

const busiest = await trades
  .query()
  .groupBy('ticker')
  .aggregate((trade) => ({ trades: count(), shares: trade.qty.sum() }))
  .orderBy(desc('shares'))
  .first();
console.log(`Most traded: ${busiest.ticker}, ${busiest.shares} shares in ${busiest.trades} trades`);

await db.close();
