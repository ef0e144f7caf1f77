// Pages through a table with `after`, newest first, while rows are added and removed.
//
//   node examples/paging.js

import { desc, open, t } from 'spillway';

const Post = { id: t.serial(), day: t.date(), title: t.string() };
const PAGE_ROWS = 4;

const db = await open();
const posts = await db.table('posts', Post, { key: 'id', indexes: { byDay: { on: ['day'] } } });
await posts.insertMany(
  Array.from({ length: 11 }, (_, i) => ({
    day: `2031-03-0${1 + Math.floor(i / 3)}`,
    title: `post ${i + 1}`,
  })),
);

// The last row of a page is all the state that the next one needs. Posts of one day are told
// apart by their key, so a page may end among them.
const newestFirst = posts.orderBy(desc('day'));
const pageAfter = (last) =>
  (last ? newestFirst.after(last) : newestFirst).limit(PAGE_ROWS).toArray();

let page = await pageAfter();
for (let number = 1; page.length > 0; number++) {
  console.log(`Page ${number}: ${page.map((post) => post.title).join(', ')}`);
  // With `offset`, a new post would repeat a row on the next page, and a removal would skip one.
  if (number === 1) await posts.insert({ day: '2031-03-09', title: 'late news' });
  if (number === 2) await posts.delete(page.at(-1).id);
  page = await pageAfter(page.at(-1));
}

await db.close();
