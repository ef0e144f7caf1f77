import type { Field } from '../plan.js';
import { fromTextCode, isComposite } from '../values/wire.js';
import { compiler, HEADER_BYTES, propertyKey, storageOf, Views } from './layout.js';

/** Turns the frame at byte `start` into objects, which keep no reference to the frame. */
export interface Decoder {
  rows(views: Views, start: number): object[];
  firstRow(views: Views, start: number): object;
  /** Makes any row of the frame anew on each call. The frame must not change meanwhile. */
  rowMaker(views: Views, start: number): (index: number) => object;
}

/** The rows of each frame in `bytes` that has any. */
export function* decodeFrames(bytes: Uint8Array, fields: Field[]): Generator<object[], undefined> {
  const decoder = decoderFor(fields);
  const views = new Views(bytes);
  for (let start = 0; start < bytes.length; start += views.u32[start / 4]!) {
    const rows = decoder.rows(views, start);
    if (rows.length > 0) yield rows;
  }
}

/** The rows of all the frames in the first `length` bytes. */
export function decodeAll(decoder: Decoder, views: Views, length: number): object[] {
  if (length === 0) return [];
  const rows = decoder.rows(views, 0);
  for (let start = views.u32[0]!; start < length; start += views.u32[start / 4]!) {
    for (const row of decoder.rows(views, start)) rows.push(row);
  }
  return rows;
}

/**
 * Making a string is a native call, so a frame up to this size is made into one, for all its ASCII
 * columns to share. A larger one is not, since a slice keeps the whole of its string alive.
 */
const SHARED_TEXT_BYTES = 512;

export const decoderFor = compiler<Field[], Decoder>((fields) => {
  const hasText = fields.some(({ type }) => storageOf(type) === 'text');
  const locate = `
    const { u8, u32, f64, i64 } = views;
    const size = u32[start >>> 2];
    const shared = ${hasText} && size <= ${SHARED_TEXT_BYTES} ? views.text(start, size, 0) : null;
    let at = start + ${HEADER_BYTES}, wire;
    ${fields.map(locateCode).join('\n')}`;
  const row = `{ ${fields.map(propertyCode).join(',\n')} }`;
  return `{
    rows(views, start) {
      const count = views.u32[(start >>> 2) + 1];
      ${locate}
      const rows = new Array(count);
      for (let i = 0; i < count; i++) rows[i] = ${row};
      return rows;
    },
    firstRow(views, start) {
      const count = views.u32[(start >>> 2) + 1], i = 0;
      ${locate}
      return ${row};
    },
    rowMaker(views, start) {
      const count = views.u32[(start >>> 2) + 1];
      ${locate}
      return (i) => (${row});
    },
  }`;
});

/** Notes where the sections of column `c` lie, and moves `at` past them. */
function locateCode({ type, nullable }: Field, c: number): string {
  const skip = (bytes: string) => `at += (${bytes} + 7) & ~7;`;
  const nulls = nullable ? `const nulls${c} = at; ${skip('count')}` : '';
  const storage = storageOf(type);
  if (storage === 'number' || storage === 'bigint') {
    return `${nulls} const values${c} = at >>> 3; at += count * 8;`;
  }
  const text = `
    let text${c} = shared;
    const encoding${c} = u32[ends${c} - 1];
    if (shared !== null && encoding${c} === 0) data${c} -= start;
    else {
      text${c} = views.text(at, length${c}, encoding${c});
      data${c} = 0;
    }`;
  return `${nulls}
    const length${c} = u32[at >>> 2], ends${c} = (at + ${HEADER_BYTES}) >>> 2;
    ${skip(`${HEADER_BYTES} + count * 4`)}
    let data${c} = at;
    ${storage === 'text' ? text : ''}
    ${skip(`length${c}`)}`;
}

function propertyCode(field: Field, c: number): string {
  const orNull = field.nullable ? `u8[nulls${c} + i] === 1 ? null :` : '';
  return `${propertyKey(field.name)}: ${orNull} ${valueCode(field, c)}`;
}

function valueCode({ type }: Field, c: number): string {
  const bounds = `data${c} + (i === 0 ? 0 : u32[ends${c} + i - 1]), data${c} + u32[ends${c} + i]`;
  const number = `f64[values${c} + i]`;
  switch (storageOf(type)) {
    case 'text': {
      const text = `text${c}.slice(${bounds})`;
      return isComposite(type) ? fromTextCode(type, text) : text;
    }
    case 'bytes':
      return `u8.slice(${bounds})`;
    case 'bigint':
      return `i64[values${c} + i]`;
    case 'number':
      if (type.kind === 'boolean') return `${number} !== 0`;
      return type.kind === 'timestamp' ? `new Date(${number})` : number;
  }
}
