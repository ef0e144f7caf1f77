// Prints the column `at` of a CSV file, as this process's time zone leaves it.

import { open } from 'spillway';

const { input } = JSON.parse(process.argv[2]);

const db = await open();
const times = (await db.csv(input).toArray()).map((row) => row.at);
console.log(JSON.stringify({ times, hostOffset: new Date(0).getTimezoneOffset() }));
await db.close();
