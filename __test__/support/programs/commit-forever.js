// Prints 0 as it is about to open the file, and then each step once it has been acknowledged.

import { writeSync } from 'node:fs';
import { open } from 'spillway';
import { commitForever, openLedger } from '../ledger.js';

const { path, options } = JSON.parse(process.argv[2]);
const print = (step) => writeSync(1, `${step}\n`);

print(0);
await commitForever(await openLedger(await open(path, options)), print);
