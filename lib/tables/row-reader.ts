import { decodeAll, decoderFor, type Decoder } from '../frames/decode.js';
import { fromThrown, type FrameValue, type Reader, type StoredColumn } from '../native.js';
import type { Connection } from '../store/connection.js';
import { fieldsOf, type StoredTable } from './stored-table.js';

/** Reads some columns of a table by key, on the calling thread. */
export class RowReader {
  readonly #connection: Connection;
  readonly #reader: Reader;
  readonly #decoder: Decoder;

  constructor(table: StoredTable, columns: StoredColumn[]) {
    this.#connection = table.connection;
    this.#decoder = decoderFor(fieldsOf(columns));
    try {
      this.#reader = table.connection.engine.reader(table.id, JSON.stringify(fieldsOf(columns)));
    } catch (error) {
      throw fromThrown(error);
    }
  }

  get(key: FrameValue | FrameValue[]): object | undefined {
    const inTransaction = this.#connection.inTransaction();
    const { views } = this.#connection.scratch;
    let bytes: number;
    try {
      bytes = this.#reader.get(key, inTransaction);
    } catch (error) {
      throw fromThrown(error);
    }
    if (bytes > views.u8.length) return this.#getLarge(key, bytes);
    return bytes === 0 ? undefined : this.#decoder.firstRow(views, 0);
  }

  /** The number of rows whose key starts with `prefix`. */
  count(prefix: FrameValue[]): number {
    const inTransaction = this.#connection.inTransaction();
    try {
      return this.#reader.count(prefix, inTransaction);
    } catch (error) {
      throw fromThrown(error);
    }
  }

  /** The rows between two prefixes of the key, or nothing if it would take a query to read them. */
  range(
    from: FrameValue[],
    to: FrameValue[],
    limit: number,
    reverse: boolean,
  ): object[] | undefined {
    const inTransaction = this.#connection.inTransaction();
    const { scratch } = this.#connection;
    const { views } = scratch;
    let bytes: number;
    try {
      bytes = this.#reader.range(from, to, limit, reverse, inTransaction);
    } catch (error) {
      throw fromThrown(error);
    }
    if (bytes > views.u8.length)
      return scratch.enlarged(bytes, () => this.range(from, to, limit, reverse));
    return bytes < 0 ? undefined : decodeAll(this.#decoder, views, bytes);
  }

  /** Apart from `get`, where the closure would cost every call an allocation. */
  #getLarge(key: FrameValue | FrameValue[], bytes: number): object | undefined {
    return this.#connection.scratch.enlarged(bytes, () => this.get(key));
  }
}
