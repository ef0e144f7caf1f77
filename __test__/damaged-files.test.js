// A damaged file gives CORRUPT or the right rows. A crash or a hang fails the child, and so the test.

import test from 'ava';
import { runProgram } from './support/child.js';
import { OPTIONS as options, newDbPath } from './support/store.js';

for (const [damage, title, copies] of [
  ['flip', 'a flipped bit', 500],
  ['zero', 'a block of zeros', 100],
  ['misplace', 'a block in the wrong place', 100],
  ['truncate', 'a file cut short', 30],
]) {
  test.serial(`${title} never gives a wrong row`, async (t) => {
    const report = await runProgram('damaged-files.js', {
      path: newDbPath(),
      damage,
      copies,
      options,
    });
    for (const { what, outcomes } of report) {
      // `verify` vouches for every read, but not for the records of free space, which a write uses.
      const mayFail = (name) => outcomes.verify !== 'right' || name === 'write';
      const unexpected = Object.entries(outcomes).filter(
        ([name, outcome]) => outcome !== 'right' && !(outcome === 'CORRUPT' && mayFail(name)),
      );
      t.deepEqual(unexpected, [], `${what}, and verify gave ${outcomes.verify}`);
    }
    const noticed = report.filter(({ outcomes }) => outcomes.verify !== 'right');
    t.true(
      noticed.length > copies / 4,
      `only ${noticed.length} copies were damaged where it matters`,
    );
  });
}
