// CSV inputs, written without the engine's help.

import { appendFileSync } from 'node:fs';
import { newFile } from './files.js';

/** A query over a file that holds `text`. */
export const csvOf = (db, text, options) => db.csv(newFile(text), options);

/** Writes a file a piece at a time, so that its size is not bound by the heap. */
export function newFileOfLines(header, length, lineAt) {
  const path = newFile(`${header}\n`);
  let piece = '';
  for (let i = 0; i < length; i++) {
    piece += `${lineAt(i)}\n`;
    if (piece.length > 1 << 20 || i === length - 1) {
      appendFileSync(path, piece);
      piece = '';
    }
  }
  return path;
}

function cell(value) {
  if (value === null) return '';
  const text = String(value);
  return /^$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** For rows of numbers and strings. */
export function newFileOfRows(rows) {
  const lineAt = (i) => Object.values(rows[i]).map(cell).join(',');
  return newFileOfLines(Object.keys(rows[0]).join(','), rows.length, lineAt);
}
