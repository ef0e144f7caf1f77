import type { Field } from '../plan.js';
import { compiler, quote, Sections, storageOf } from './layout.js';

const ENCODINGS = ['latin1', 'utf16le', 'utf8'] as const;

/** Views of one column of a frame. */
interface Column {
  nulls: Uint8Array | undefined;
  values: Float64Array | BigInt64Array | Uint8Array | string;
  ends: Uint32Array | undefined;
}

/** Turns frames into rows, a frame at a time. The rows keep no reference to `bytes`. */
export function* decodeFrames(bytes: Uint8Array, fields: Field[]): Generator<object[], undefined> {
  const build = builderFor(fields);
  const sections = new Sections(bytes);
  while (!sections.isAtEnd) {
    const count = sections.next(Uint32Array, 2)[1]!;
    const columns = fields.map((field) => readColumn(sections, field, count));
    if (count > 0) yield build(columns, count);
  }
}

function readColumn(sections: Sections, { type, nullable }: Field, count: number): Column {
  const nulls = nullable ? sections.next(Uint8Array, count) : undefined;
  const storage = storageOf(type);
  if (storage === 'number')
    return { nulls, values: sections.next(Float64Array, count), ends: undefined };
  if (storage === 'bigint')
    return { nulls, values: sections.next(BigInt64Array, count), ends: undefined };

  const [dataBytes = 0, encoding = 0] = sections.next(Uint32Array, 2);
  const ends = sections.next(Uint32Array, count);
  const values =
    storage === 'bytes'
      ? sections.next(Uint8Array, dataBytes)
      : sections.nextBuffer(dataBytes).toString(ENCODINGS[encoding]);
  return { nulls, values, ends };
}

const builderFor = compiler<(columns: Column[], count: number) => object[]>((fields) => {
  const views = fields.map(
    (_, c) => `const { nulls: nulls${c}, values: values${c}, ends: ends${c} } = columns[${c}];`,
  );
  const properties = fields.map((field, c) => {
    const value = valueCode(field, c);
    return `${keyCode(field)}: ${field.nullable ? `nulls${c}[i] === 1 ? null : ${value}` : value}`;
  });
  return `(columns, count) => {
    ${views.join('\n')}
    const rows = new Array(count);
    for (let i = 0; i < count; i++) rows[i] = { ${properties.join(',\n')} };
    return rows;
  }`;
});

/** Only as a computed key does `__proto__` make a property, rather than set the prototype. */
function keyCode({ name }: Field): string {
  return name === '__proto__' ? `[${quote(name)}]` : quote(name);
}

function valueCode({ type }: Field, c: number): string {
  const storage = storageOf(type);
  if (storage === 'text' || storage === 'bytes') {
    return `values${c}.slice(i === 0 ? 0 : ends${c}[i - 1], ends${c}[i])`;
  }
  if (type.kind === 'boolean') return `values${c}[i] !== 0`;
  return type.kind === 'timestamp' ? `new Date(values${c}[i])` : `values${c}[i]`;
}
