// Values outside any database. The engine makes and reads their bytes, so those are the bytes of an
// element of a stored list, and it alone decides what the text of a decimal or a time means.

import { SpillwayError } from '../errors.js';
import { compiler } from '../frames/layout.js';
import { Memo } from '../memo.js';
import { addon, fromThrown, type NativeCodec } from '../native.js';
import * as check from '../options.js';
import type { Field } from '../plan.js';
import { fieldOf, type ColumnType, type Value } from '../schema.js';
import { isBytes } from './brands.js';
import { Misfit } from './misfit.js';
import { partFromWireCode, partToWire } from './wire.js';

/** Making a `Uint8Array` in the addon costs more than the rest of a small value's work. */
const scratch = new Uint8Array(4096);

const reviverFor = compiler<Field, (wire: unknown) => unknown>(
  (field) => `(wire) => ${partFromWireCode(field, 'wire')}`,
);

/** The values of one type. */
export class Codec {
  readonly #native: NativeCodec;
  readonly #toWire: (value: unknown) => unknown;
  readonly #fromWire: (wire: unknown) => unknown;

  constructor(field: Field) {
    this.#native = new (addon().Codec)(JSON.stringify(field));
    this.#toWire = partToWire(field);
    this.#fromWire = reviverFor(field);
  }

  encode(value: unknown): Uint8Array {
    const text = this.#textOf(value);
    try {
      const length = this.#native.encode(text, scratch);
      if (length <= scratch.length) return scratch.slice(0, length);
      const bytes = new Uint8Array(length);
      this.#native.encode(text, bytes);
      return bytes;
    } catch (error) {
      throw fromThrown(error);
    }
  }

  decode(bytes: Uint8Array): unknown {
    const text = this.#native.decode(bytes);
    return text === null ? undefined : this.#fromWire(JSON.parse(text));
  }

  compare(a: unknown, b: unknown): number {
    const texts = [this.#textOf(a), this.#textOf(b)] as const;
    try {
      return this.#native.compare(...texts);
    } catch (error) {
      throw fromThrown(error);
    }
  }

  #textOf(value: unknown): string {
    try {
      return JSON.stringify(this.#toWire(value));
    } catch (thrown) {
      if (!(thrown instanceof Misfit)) throw thrown;
      throw new SpillwayError(thrown.code, thrown.messageAt('the value'));
    }
  }
}

const codecs = new WeakMap<ColumnType, Codec>();
/** For types that are written out anew at each call. */
const codecsByContent = new Memo<Codec>();

function codecOf(type: ColumnType, caller: string): Codec {
  let codec = codecs.get(type);
  if (!codec) {
    const field = fieldOf('', type, `the first argument of ${caller}`);
    codecs.set(type, (codec = codecsByContent.get(JSON.stringify(field), () => new Codec(field))));
  }
  return codec;
}

/** A value of a type as compact bytes, which {@link deserialize} of any later version reads. */
export function serialize<T extends ColumnType>(type: T, value: NoInfer<Value<T>>): Uint8Array {
  return codecOf(type, 'serialize').encode(value);
}

/** The value that {@link serialize} made `bytes` of. Any other bytes are `BAD_INPUT`. */
export function deserialize<T extends ColumnType>(type: T, bytes: Uint8Array): Value<T> {
  const codec = codecOf(type, 'deserialize');
  if (!isBytes(bytes)) throw check.wrongType('the bytes of deserialize', 'a Uint8Array', bytes);
  const value = codec.decode(bytes);
  if (value !== undefined) return value as Value<T>;
  throw new SpillwayError('BAD_INPUT', `the bytes are not a serialized ${type}`);
}
