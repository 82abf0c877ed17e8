interface Timer {
  time: number;
  order: number;
  action: (() => void) | null;
}

export function seededRandom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) ^ 0x5bd1e995;
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (least: number, most: number) => least + Math.floor(random() * (most - least + 1));
  return Object.assign(random, {
    int,
    chance: (probability: number) => random() < probability,
    pick: <Item>(items: readonly Item[]) => items[int(0, items.length - 1)]!,
    /** As likely between 1 and 10 as between 10 and 100. */
    scale: (least: number, most: number) => least * (most / least) ** random(),
  });
}
export type Random = ReturnType<typeof seededRandom>;

const before = (a: Timer, b: Timer) => a.time < b.time || (a.time === b.time && a.order < b.order);

/** Simulated time. A step is one timer and every promise that it settles. */
export class Clock {
  now = 0;
  steps = 0;
  afterStep = () => {};
  readonly #heap: Timer[] = [];
  #order = 0;

  at(time: number, action: () => void) {
    const timer: Timer = { time: Math.max(time, this.now), order: this.#order++, action };
    const heap = this.#heap;
    let place = heap.length;
    for (; place > 0 && before(timer, heap[(place - 1) >> 1]); place = (place - 1) >> 1) {
      heap[place] = heap[(place - 1) >> 1];
    }
    heap[place] = timer;
    return () => void (timer.action = null);
  }

  /** Resolves with true as soon as `done` says so, or with false after `ms`. */
  run(ms: number, done = () => false): Promise<boolean> {
    const end = this.now + ms;
    return new Promise((resolve, reject) => {
      // A tick that is queued from a microtask runs once no microtask is left, and costs no system call.
      const later = () => process.nextTick(step);
      const settled = Promise.resolve();
      const step = () => {
        try {
          this.afterStep();
          if (done()) return resolve(true);
          while (this.#heap[0]?.action === null) this.#pop();
          if (!(this.#heap[0]?.time <= end)) {
            this.now = end;
            return resolve(false);
          }
          const { time, action } = this.#pop();
          this.now = time;
          this.steps++;
          action!();
          void settled.then(later);
        } catch (error) {
          reject(error);
        }
      };
      void settled.then(later);
    });
  }

  clear() {
    this.#heap.length = 0;
  }

  #pop() {
    const heap = this.#heap;
    const first = heap[0];
    const last = heap.pop()!;
    if (heap.length === 0) return first;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && before(heap[child + 1], heap[child])) child++;
      if (!before(heap[child], last)) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = last;
    return first;
  }
}
