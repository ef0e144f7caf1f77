/** Answers the calls of an iterator one at a time, and in order, whether or not they are awaited. */
export class CallQueue {
  #last: Promise<unknown> = Promise.resolve();
  #length = 0;

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  /** If the queue is empty, `answer` starts within this call. */
  add<T>(answer: () => Promise<T>): Promise<T> {
    const start = async () => {
      try {
        return await answer();
      } finally {
        this.#length--;
      }
    };
    const call = this.#length++ === 0 ? start() : this.#last.then(start, start);
    this.#last = call;
    return call;
  }
}
