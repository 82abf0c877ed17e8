// All that remains of forgotten entries: a set of marks, of eight bytes each. It only grows, so it merges in any order.

/** A mark's kind is its place here, which is stored. */
const KINDS = [
  /** The entry has left the catalog. A dataset is then deleted, and a job has ended. */
  'gone',
  // The rest are what a forgotten entry said of another.
  'deleted',
  'abandoned',
  'read',
  /** The job's result was deleted, so one that another part of the room made for it counts as deleted too. */
  'result-deleted',
  /** Changes to these shares were forgotten. One may have taken a share back, so the first ones no longer count. */
  'unshared',
] as const;
export type MarkKind = (typeof KINDS)[number];

export const MARK_BYTES = 8;

/** An id has 48 bits, so a double holds it and its kind exactly. */
export const markOf = (kind: MarkKind, id: string): number =>
  KINDS.indexOf(kind) * 2 ** 48 + (id.length === 12 ? Number(`0x${id}`) : NaN);

export function encodeMarks(marks: Iterable<number>): Uint8Array {
  const sorted = Float64Array.from(new Set(marks))
    .filter((mark) => !Number.isNaN(mark))
    .sort();
  const view = new DataView(new ArrayBuffer(sorted.byteLength));
  for (const [at, mark] of sorted.entries()) view.setFloat64(at * MARK_BYTES, mark);
  return new Uint8Array(view.buffer);
}

export function decodeMarks({ buffer, byteOffset, length }: Uint8Array): Float64Array {
  const view = new DataView(buffer, byteOffset, length);
  return new Float64Array(Math.floor(length / MARK_BYTES)).map((_, at) => view.getFloat64(at * MARK_BYTES));
}

export class Marks {
  #sorted = new Float64Array();
  #added: Float64Array[] = [];

  add(encoded: Uint8Array): void {
    this.#added.push(decodeMarks(encoded));
  }

  has(kind: MarkKind, id: string): boolean {
    if (this.#added.length > 0) this.#merge();
    const sorted = this.#sorted;
    if (sorted.length === 0) return false;
    const mark = markOf(kind, id);
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sorted[middle]! < mark) low = middle + 1;
      else high = middle;
    }
    return sorted[low] === mark;
  }

  #merge(): void {
    const lists = [this.#sorted, ...this.#added.splice(0)];
    const all = new Float64Array(lists.reduce((total, { length }) => total + length, 0));
    let at = 0;
    for (const list of lists) {
      all.set(list, at);
      at += list.length;
    }
    this.#sorted = all.sort().filter((mark, place) => mark !== all[place - 1]);
  }
}
