// A web service's events and accounts, unlike the orders in every way that could flatter an engine:
// wide rows, string keys, timestamps, nulls, several scripts, and quoted cells with line breaks.

import { scramble } from './random.js';
import { columns, quoteIfNeeded } from './table.js';
import { COUNTRIES, phrase, properName, vocabulary, word } from './text.js';

const EVENTS_PER_ACCOUNT = 6;
const FIRST_MILLISECOND = Date.UTC(2024, 0, 1);
const MILLISECONDS_OF_TRAFFIC = 45 * 24 * 60 * 60 * 1000;
const KINDS = ['page_view', 'click', 'search', 'download', 'sign_in', 'purchase', 'error'];
const DEVICES = ['android', 'iphone', 'windows', 'mac', 'linux', 'ipad'];
const SECTIONS = ['/docs/reference', '/docs/guides', '/blog', '/products', '/support/articles'];
const PLANS = ['free', 'starter', 'team', 'business', 'enterprise'];
const COMPANY_FORMS = [' Ltd', ', Inc.', ' GmbH', ' & Søn', ' S.à r.l.', '株式会社', ' "Group"'];
const FOREIGN_WORDS = (
  'café größe mañana Ærø żółć İstanbul поиск данные Ελλάδα 東京 検索結果 数据 서울 بحث खोज ' +
  '🚀 naïve São'
).split(' ');
const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

const accountCount = (eventCount) => Math.ceil(eventCount / EVENTS_PER_ACCOUNT);
const accountKey = (number) => `acct_${scramble(number + 1).toString(36)}`;
const isoTime = (milliseconds) => new Date(milliseconds).toISOString();

function uuid(random) {
  const hex = (bytes) => random.pick(HEX_BYTES) + (bytes > 1 ? hex(bytes - 1) : '');
  const versioned = HEX_BYTES[0x40 + random.below(0x10)] + hex(1);
  const variant = HEX_BYTES[0x80 + random.below(0x40)] + hex(1);
  return `${hex(4)}-${hex(2)}-${versioned}-${variant}-${hex(6)}`;
}

function title(random, words) {
  let text = phrase(random, words, 1 + random.below(5));
  if (random.chance(0.4)) text = `${random.pick(FOREIGN_WORDS)} ${text}`;
  if (random.chance(0.15)) text += `, ${random.pick(words)}`;
  if (random.chance(0.03)) text += ` "${random.pick(words)}"`;
  if (random.chance(0.005)) text += `\n${phrase(random, words, 12)}`;
  return quoteIfNeeded(text);
}

/** @returns {import('./table.js').Table} */
export function events(rows) {
  return {
    name: 'events',
    rows,
    columns: columns({
      event_id: 'string',
      occurred_at: 'timestamp',
      account: 'string',
      kind: 'string',
      country: 'string?',
      device: 'string',
      path: 'string',
      title: 'string',
      referrer: 'string?',
      duration_ms: 'int32?',
      bytes: 'int',
      cost: 'float',
      is_bot: 'boolean',
    }),
    rowMaker(random) {
      const words = vocabulary(random, 5000, word);
      const page = () => `${random.pick(SECTIONS)}/${random.pick(words)}-${random.pick(words)}`;
      const paths = vocabulary(random, 20_000, page);
      const sites = vocabulary(random, 500, () => `https://${random.pick(words)}.example/`);
      // Some events belong to accounts that are gone, so the join has rows to drop.
      const accountsEver = Math.ceil(accountCount(rows) * 1.1);
      return () => [
        uuid(random),
        isoTime(FIRST_MILLISECOND + random.below(MILLISECONDS_OF_TRAFFIC)),
        accountKey(random.skewedBelow(accountsEver)),
        random.pickSkewed(KINDS),
        random.chance(0.05) ? null : random.pickSkewed(COUNTRIES),
        random.pickSkewed(DEVICES),
        random.pickSkewed(paths),
        title(random, words),
        random.chance(0.6) ? null : random.pickSkewed(sites),
        random.chance(0.1) ? null : random.skewedBelow(60_000),
        random.skewedBelow(50_000_000),
        (1 + random.below(1_000_000)) / 100_000,
        random.chance(0.08),
      ];
    },
  };
}

/** The accounts that `eventCount` events refer to. */
export function accounts(eventCount) {
  const rows = accountCount(eventCount);
  return {
    name: 'accounts',
    rows,
    columns: columns({
      account_id: 'string',
      company: 'string',
      plan: 'string',
      seats: 'int32?',
      created_at: 'timestamp',
    }),
    rowMaker(random) {
      const numbers = random.permutation(rows);
      return (index) => [
        accountKey(numbers[index]),
        quoteIfNeeded(properName(random) + random.pickSkewed(COMPANY_FORMS)),
        random.pickSkewed(PLANS),
        random.chance(0.3) ? null : 1 + random.skewedBelow(500),
        isoTime(FIRST_MILLISECOND - random.below(20 * MILLISECONDS_OF_TRAFFIC)),
      ];
    },
  };
}
