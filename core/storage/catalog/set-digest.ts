import { hash } from 'node:crypto';

const MODULUS = 2 ** 48;

function placeOf(id: string): { number: number; value: number } {
  const hex = hash('sha256', id);
  return { number: parseInt(hex.slice(0, 2), 16), value: parseInt(hex.slice(2, 14), 16) };
}

/** Sums of the hashes of a set's ids, by which two nodes find where their sets differ without listing them. */
export class SetDigest {
  total = 0;
  readonly #buckets = new Map<number, { sum: number; ids: string[] }>();

  add(id: string): void {
    const { number, value } = placeOf(id);
    const bucket = this.#buckets.get(number) ?? { sum: 0, ids: [] };
    this.#buckets.set(number, bucket);
    bucket.sum = (bucket.sum + value) % MODULUS;
    bucket.ids.push(id);
    this.total = (this.total + value) % MODULUS;
  }

  /** Each must have been added. */
  remove(ids: ReadonlySet<string>): void {
    for (const id of ids) {
      const { number, value } = placeOf(id);
      const bucket = this.#buckets.get(number)!;
      bucket.sum = (bucket.sum + MODULUS - value) % MODULUS;
      this.total = (this.total + MODULUS - value) % MODULUS;
    }
    for (const [number, bucket] of this.#buckets) {
      bucket.ids = bucket.ids.filter((id) => !ids.has(id));
      if (bucket.ids.length === 0) this.#buckets.delete(number);
    }
  }

  sums(): [bucket: number, sum: number][] {
    return [...this.#buckets].map(([number, { sum }]) => [number, sum]);
  }

  bucketsUnlike(otherSums: [number, number][]): number[] {
    const other = new Map(otherSums);
    const numbers = new Set([...this.#buckets.keys(), ...other.keys()]);
    return [...numbers].filter((number) => this.#buckets.get(number)?.sum !== other.get(number));
  }

  idsIn(buckets: number[]): string[] {
    return buckets.flatMap((number) => this.#buckets.get(number)?.ids ?? []);
  }
}
