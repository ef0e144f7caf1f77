// Rows as an aligned table, for a person to read.

import { once } from 'node:events';
import type { Writable } from 'node:stream';
import stringWidth from 'string-width';
import { t, type RunOptions } from '../index.js';
import type { AnyQuery } from './files.js';

/** The rows that set the widths. A later cell that is wider pushes the rest of its line along. */
const MEASURED_ROWS = 1000;
/** So does a cell that is wider than this. */
const WIDEST_COLUMN = 60;
const GAP = '  ';
const NUMBER = /^(?:[-+]?[\d.,]+(?:e[-+]?\d+)?)?$/i;

type Cells = string[];

export async function printTable(
  rows: AnyQuery,
  { columns, header, to }: { columns: string[]; header: string[] | undefined; to: Writable },
  options: RunOptions,
): Promise<void> {
  const texts = rows.select((row) =>
    Object.fromEntries(columns.map((name, at) => [`c${at}`, row[name]!.cast(t.string())])),
  );
  const titles = header?.map(printable);
  let layout: Layout | undefined;
  let held: Cells[] = [];
  async function flush(): Promise<void> {
    const heading = layout ? '' : (layout = new Layout(columns.length, titles, held)).heading;
    const text = heading + held.map((cells) => layout!.line(cells)).join('');
    held = [];
    if (!to.write(text)) await once(to, 'drain');
  }
  for await (const batch of texts.batches(options)) {
    for (const row of batch) held.push(Object.values(row).map((cell) => printable(cell ?? '')));
    if (layout || held.length >= MEASURED_ROWS) await flush();
  }
  await flush();
}

class Layout {
  readonly heading: string;
  readonly #columns: { width: number; isNumeric: boolean }[];

  constructor(count: number, titles: Cells | undefined, rows: Cells[]) {
    this.#columns = Array.from({ length: count }, (_, at) => {
      const cells = rows.map((row) => row[at]!);
      const widest = Math.max(1, ...[titles?.[at] ?? '', ...cells].map(stringWidth));
      return {
        width: Math.min(widest, WIDEST_COLUMN),
        isNumeric: cells.every((cell) => NUMBER.test(cell)),
      };
    });
    const rule = this.#columns.map(({ width }) => '─'.repeat(width));
    this.heading = titles ? this.line(titles) + this.line(rule) : '';
  }

  line(cells: Cells): string {
    const padded = this.#columns.map(({ width, isNumeric }, at) => {
      const padding = ' '.repeat(Math.max(0, width - stringWidth(cells[at]!)));
      return isNumeric ? padding + cells[at] : cells[at] + padding;
    });
    return `${padded.join(GAP).trimEnd()}\n`;
  }
}

/** Control characters would break the lines, or give the terminal orders. */
function printable(text: unknown): string {
  return String(text).replaceAll(/\p{Cc}/gu, (control) => {
    const code = control.charCodeAt(0).toString(16).padStart(2, '0');
    return { '\n': '\\n', '\r': '\\r', '\t': '\\t' }[control] ?? `\\x${code}`;
  });
}
