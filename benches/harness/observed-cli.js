// Runs the command line with this program's arguments, and prints its cost as JSON.

import { observe } from './observe.js';

// Imported here so that the import is not counted.
await import('../../dist/index.js');
console.log(JSON.stringify(await observe(() => import('../../dist/cli/main.js'))));
