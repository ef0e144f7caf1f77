import test from 'ava';
import fc from 'fast-check';
import { types } from 'spillway';
import { assertRows } from './support/compare.js';
import { times } from './support/data.js';
import { assertRecovered, fromValues, openDb, valuesOf } from './support/database.js';
import { SCALARS } from './support/scalars.js';

const MINUTE = 60_000;
const DAY = 86_400_000;
const FOUR_CENTURIES = 146_097 * DAY;

const PARTS = ['year', 'month', 'day', 'hour', 'minute', 'second'];
const UNITS = [...PARTS, 'quarter', 'week'];

const each = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));

/** Gives how many milliseconds a zone is ahead of UTC at a time. */
function offsetsIn(timeZone) {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (ms) => {
    const [, sign, ...parts] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?/.exec(format.format(ms));
    const seconds = parts.reduce((total, part) => total * 60 + Number(part ?? 0), 0);
    return (sign === '+' ? 1000 : -1000) * seconds;
  };
}

/** A clock may be past the range of a `Date`, so it is read some whole cycles nearer 1970. */
function partsOf(clock) {
  const date = new Date(clock % FOUR_CENTURIES);
  return {
    year: date.getUTCFullYear() + 400 * Math.trunc(clock / FOUR_CENTURIES),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
  };
}

/** Equal for the clocks of one period. */
function periodOf(clock, unit) {
  const parts = partsOf(clock);
  if (unit === 'week') return Math.floor((clock + 3 * DAY) / (7 * DAY));
  if (unit === 'quarter') return `${parts.year} ${Math.ceil(parts.month / 3)}`;
  return String(Object.values(parts).slice(0, PARTS.indexOf(unit) + 1));
}

const sample = (arbitrary) => fc.sample(arbitrary, { seed: 1, numRuns: 400 });

/** Each zone, with days on which its clocks changed. */
const ZONES = {
  UTC: ['1969-12-31', '2000-02-29'],
  'America/New_York': ['1883-11-18', '2024-03-10', '2024-11-03', '+100024-03-10'],
  'America/Sao_Paulo': ['2017-10-15', '2018-02-18'],
  'America/Havana': ['2023-11-05'],
  'Asia/Kathmandu': ['1985-12-31'],
  'Australia/Lord_Howe': ['2024-04-06', '2024-10-05'],
  'Pacific/Apia': ['2011-12-30'],
};

for (const [timeZone, changes] of Object.entries(ZONES)) {
  const offsetAt = offsetsIn(timeZone);
  const around = (day) => times(200, (i) => Date.parse(day) + (i - 50) * 15 * MINUTE - (i % 2));
  const instants = [...sample(SCALARS.timestamp.arbitrary).map(Number), ...changes.flatMap(around)];
  const over = (db, all) =>
    fromValues(
      db,
      all.map((ms) => new Date(ms)),
      types.timestamp(),
    );

  test(`the parts of a time in ${timeZone} are those that Intl gives`, async (t) => {
    const all = [...instants, -8.64e15, 8.64e15];
    const query = over(await openDb(t), all).select((r) =>
      each(PARTS, (part) => r.v[part]({ timeZone })),
    );
    assertRows(
      t,
      await query.toArray(),
      all.map((ms) => partsOf(ms + offsetAt(ms))),
    );
  });

  test(`truncate in ${timeZone} gives the first instant of the period`, async (t) => {
    const all = instants.filter((ms) => ms > -8.64e15 + 400 * DAY);
    const query = over(await openDb(t), all).select((r) =>
      each(UNITS, (unit) => r.v.truncate(unit, { timeZone })),
    );
    const isStart = (start, ms, unit) => {
      const isSamePeriod = (other) =>
        periodOf(other + offsetAt(other), unit) === periodOf(ms + offsetAt(ms), unit);
      const isRepeat = PARTS.indexOf(unit) > 2 && offsetAt(start - 1) > offsetAt(start);
      return start <= ms && isSamePeriod(start) && (isRepeat || !isSamePeriod(start - 1));
    };
    const wrong = (await query.toArray()).flatMap((starts, at) =>
      UNITS.filter((unit) => !isStart(Number(starts[unit]), all[at], unit)).map(
        (unit) => `${unit} of ${new Date(all[at]).toISOString()}: ${starts[unit].toISOString()}`,
      ),
    );
    t.deepEqual(wrong, []);
  });
}

const truncated = (db, values, type, ...how) =>
  valuesOf(fromValues(db, values, type).select((r) => ({ v: r.v.truncate(...how) })));

test('an hour that the clocks repeat is two hours', async (t) => {
  const utc = (...clocks) => clocks.map((clock) => new Date(`2024-11-03T${clock}Z`));
  const how = ['hour', { timeZone: 'America/New_York' }];
  const starts = await truncated(await openDb(t), utc('05:30', '06:30'), types.timestamp(), ...how);
  t.deepEqual(starts, utc('05:00', '06:00'));
});

for (const kind of ['date', 'microseconds', 'nanoseconds']) {
  test(`${kind} have the parts of a Date, and null has none`, async (t) => {
    const { type, ascending, arbitrary } = SCALARS[kind];
    const values = [...ascending, ...sample(arbitrary)];
    const query = fromValues(await openDb(t), [...values, null], type.nullable());
    assertRows(t, await query.select((r) => each(PARTS, (part) => r.v[part]())).toArray(), [
      ...values.map((value) => partsOf(Date.parse(value))),
      each(PARTS, () => null),
    ]);
  });
}

test('truncate keeps the type, and a date is the same in every zone', async (t) => {
  const db = await openDb(t);
  const zone = { timeZone: 'Pacific/Honolulu' };
  const dates = (unit) => truncated(db, ['1969-05-18', null], types.date().nullable(), unit, zone);
  t.deepEqual(await dates('quarter'), ['1969-04-01', null]);
  t.deepEqual(await dates('week'), ['1969-05-12', null]);
  t.deepEqual(await dates('hour'), ['1969-05-18', null]);
  t.deepEqual(
    await truncated(db, ['1969-12-31T23:59:59.999999999Z'], types.timestamp('ns'), 'day', zone),
    ['1969-12-31T10:00:00.000000000Z'],
  );
});

test('a period that starts before the range of its type is an OVERFLOW', async (t) => {
  const db = await openDb(t);
  const expected = { code: 'OVERFLOW', message: /column "v"/ };
  const earliest = [new Date(-8.64e15)];
  t.deepEqual(await truncated(db, earliest, types.timestamp(), 'day'), earliest);
  await t.throwsAsync(truncated(db, earliest, types.timestamp(), 'year'), expected);
  await t.throwsAsync(truncated(db, ['1677-10-01'], types.timestamp('ns'), 'year'), expected);
  await assertRecovered(t, db);
});

const MISTAKES = [
  [TypeError, /year needs a date or a timestamp, not column "name"/, (r) => r.name.year()],
  [TypeError, /unit of truncate must be "year" or/, (r) => r.at.truncate('days')],
  [TypeError, /no option "timezone"/, (r) => r.at.hour({ timezone: 'UTC' })],
  [TypeError, /options of hour/, (r) => r.at.hour('Europe/Oslo')],
  [RangeError, /timeZone .* not "Mars\/Olympus"/, (r) => r.at.day({ timeZone: 'Mars/Olympus' })],
  [RangeError, /timeZone .* not ""/, (r) => r.at.day({ timeZone: '' })],
];
for (const [instanceOf, message, expression] of MISTAKES) {
  test(`${expression} throws at the call`, async (t) => {
    const rows = (await openDb(t)).from([], { at: types.timestamp(), name: types.string() });
    t.throws(() => rows.select((r) => ({ v: expression(r) })), { instanceOf, message });
  });
}
