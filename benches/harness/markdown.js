export const formatSeconds = (seconds) => `${seconds.toPrecision(3)} s`;
export const formatCount = (count) => count.toLocaleString('en');
export const formatStall = (milliseconds) => `${Math.ceil(milliseconds)} ms`;
export const formatGigabytes = (bytes) => `${(bytes / 1e9).toFixed(2)} GB`;
export const formatMebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** A Markdown table that also lines up as plain text. Its heading is the keys of the rows. */
export function markdownTable(rows) {
  const heading = Object.keys(rows[0]);
  const body = rows.map(Object.values);
  const widths = heading.map((title, column) =>
    Math.max(title.length, ...body.map((cells) => cells[column].length)),
  );
  const rule = widths.map((width) => '-'.repeat(width));
  return [heading, rule, ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
