import * as check from '../options.js';
import type { Kind } from '../schema.js';
import { call, type Expr } from './expr.js';
import type * as P from './part-typing.js';
import { TimeMethods } from './time-methods.js';
import type * as T from './typing.js';

type Picked<Part, N extends T.Nulls> = Expr<P.KindIn<Part>, N | P.NullsIn<Part>>;

/** The methods of {@link Expr} that look inside a value, added to those for strings and times. */
export abstract class NestedMethods<K extends Kind, N extends T.Nulls> extends TimeMethods<K, N> {
  /** The number of a string's code points, or of the elements of a list, a map or a JSON array. */
  length(this: P.Sized): Expr<'int', N | P.LengthNulls<K>> {
    return call('length', [this]);
  }

  /** Whether a string has this part, or a list has this element. */
  includes<O extends P.Included<K>>(wanted: O): Expr<'boolean', N | T.NullsOf<O>> {
    return call('includes', [this, wanted]);
  }

  /** A field of a struct, or a member of a JSON object, which is null if there is none. */
  field<Name extends P.FieldName<K>>(name: Name): Picked<P.Field<K, Name>, N> {
    return call('field', [this, check.string(name, 'the argument of field')]);
  }

  /**
   * An element of a list, a tuple or a JSON array, or null if there is none. It counts from 0, or
   * back from -1. A tuple takes only a constant.
   */
  at<const I extends P.Index<K>>(index: I): Picked<P.Element<K, I>, N> {
    // Adding 0 turns -0, which the engine would take for a float, into 0.
    return call('at', [this, typeof index === 'number' ? index + 0 : index]);
  }

  /** What a map or a JSON object has for a key, or null if it has nothing. */
  get(key: P.Key<K>): Picked<P.Mapped<K>, N> {
    return call('get', [this, key]);
  }
}
