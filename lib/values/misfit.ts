import { isIdentifier, show, SpillwayError } from '../errors.js';

/**
 * Thrown from the depths of a value that does not fit its type. It gathers the path on its way out,
 * so that values which fit pay nothing for it, and the caller then makes the error that users see.
 */
export class Misfit {
  readonly code: 'BAD_INPUT' | 'LIMIT';
  readonly #fault: string;
  #path = '';

  constructor(fault: string, code: Misfit['code'] = 'BAD_INPUT') {
    this.#fault = fault;
    this.code = code;
  }

  static of(expected: string, found: unknown): Misfit {
    return new Misfit(`expected ${expected}, found ${show(found)}`);
  }

  /** Passes on what was thrown inside an item or a property. A getter may have thrown anything. */
  static inside(thrown: unknown, step: number | string): unknown {
    if (thrown instanceof Misfit && thrown.code !== 'LIMIT') {
      const isWord = typeof step === 'string' && isIdentifier(step);
      thrown.#path = (isWord ? `.${step}` : `[${JSON.stringify(step)}]`) + thrown.#path;
    }
    return thrown;
  }

  /** What to throw for a value that was given as the argument `name`. */
  static inArgument(thrown: unknown, name: string): unknown {
    if (!(thrown instanceof Misfit)) return thrown;
    const message = thrown.messageAt(name);
    return thrown.code === 'LIMIT' ? new SpillwayError('LIMIT', message) : new TypeError(message);
  }

  messageAt(place: string): string {
    return `${place}${this.#path && `, at ${this.#path}`}: ${this.#fault}`;
  }
}
