// Uses the package from CommonJS.

const spillway = require('spillway');

async function main() {
  const db = await spillway.open();
  const rows = await db
    .from([{ v: 1 }, { v: 2 }], { v: spillway.t.int() })
    .orderBy(spillway.desc('v'))
    .toArray();
  await db.close();
  const imported = await import('spillway');
  const sameClasses = imported.SpillwayError === spillway.SpillwayError;
  console.log(JSON.stringify({ rows, sameClasses }));
}

main();
