// 10,000 shoes, queried by a range of sizes through an index, then grouped by colour.
//
//   node examples/shoes.js [database file]

import { open, t } from 'spillway';

const Shoe = {
  id: t.int(),
  style: t.string(),
  colour: t.string(),
  size: t.float(),
  price: t.float(),
};
const STYLES = ['boot', 'clog', 'loafer', 'runner', 'sandal', 'slipper', 'wader'];
const COLOURS = ['red', 'black', 'tan'];

function* stock(count) {
  for (let id = 1; id <= count; id++) {
    const [style, colour] = [STYLES[id % 7], COLOURS[id % 3]];
    yield { id, style, colour, size: 30 + (id % 40) / 2, price: 20 + (id % 131) };
  }
}

const [path] = process.argv.slice(2);
const db = await (path ? open(path) : open());
const shoes = await db.table('shoes', Shoe, { key: 'id', indexes: { bySize: { on: ['size'] } } });
await shoes.upsertMany(stock(10_000));

const fitting = shoes.where((shoe) => shoe.size.between(42, 43));
console.log(`${await fitting.count()} of ${shoes.stats().rows} shoes are in sizes 42 to 43`);

// Many shoes have one price, but `after` tells them apart by their key.
const cheapest = fitting.orderBy('price');
const firstPage = await cheapest.limit(3).toArray();
const secondPage = await cheapest.after(firstPage.at(-1)).limit(3).toArray();
for (const [number, page] of [firstPage, secondPage].entries()) {
  console.log(`Page ${number + 1}:`);
  for (const { id, style, size, price } of page)
    console.log(`  #${id} ${style}, size ${size}, at ${price}`);
}

// Each group's rows stream, so a colour may have more shoes than memory holds.
for await (const { key, rows } of shoes.groupBy('colour').groups('size')) {
  console.log(`In ${key.colour}:`);
  for await (const { id, style, size } of rows) console.log(`  size ${size}: #${id} ${style}`);
}

await db.close();
