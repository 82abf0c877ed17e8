// Finds where a row may be labelled as a total, in all of a large table's bytes. Pure.
// A regular expression would take over a third of the import's time, so this looks at every third place alone.

/** Every label of extra-rows.ts holds one of these. `?` is any byte. */
const STEMS =
  'total totaa ?sum? somme soma? gesam ergeb razem celke yhtee topla 合计 总计 小计 合計 總計 総計 小計 합계 소계 汇总 集計 тог ТОГ сег СЕГ'
    .split(' ')
    .map((stem) => Buffer.from(stem).subarray(0, 5));
const STRIDE = 3;
const ANY = 0x3f;
const FOLD = 0x202020;
const SPREAD = 0x3779b1;

/** The low three bytes, in any case. */
const trigramOf = (word: number): number => (word | FOLD) & 0xffffff;
const hash = (trigram: number): number => Math.imul(trigram << 8, SPREAD) >>> 16;

/** The stems that have each trigram, and where. `MARKED` is a quick first test. */
const STEMS_BY_TRIGRAM = new Map<number, [stem: Buffer, offset: number][]>();
const MARKED = new Uint8Array(2 ** 16);
for (const stem of STEMS) {
  for (let offset = 0; offset < STRIDE; offset++) {
    const part = stem.subarray(offset, offset + 3);
    for (let any = part.includes(ANY) ? 0 : 0xff; any <= 0xff; any++) {
      const [a, b, c] = Array.from(part, (byte) => (byte === ANY ? any : byte));
      const trigram = trigramOf(a! | (b! << 8) | (c! << 16));
      STEMS_BY_TRIGRAM.set(trigram, [...(STEMS_BY_TRIGRAM.get(trigram) ?? []), [stem, offset]]);
      MARKED[hash(trigram)] = 1;
    }
  }
}

function hasStem(bytes: Buffer, place: number, trigram: number): boolean {
  const isThere = ([stem, offset]: [Buffer, number]): boolean =>
    stem.every((byte, at) => byte === ANY || (byte | 0x20) === (bytes[place - offset + at]! | 0x20));
  return STEMS_BY_TRIGRAM.get(trigram)?.some(isThere) ?? false;
}

const markAt = (view: DataView, at: number): number => MARKED[hash(trigramOf(view.getInt32(at, true)))]!;

/** A place within the next stem, or Infinity. The last three bytes are always such a place. */
export function nextLabelStem(bytes: Buffer, from: number): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const last = bytes.length - 4;
  const marked = MARKED;
  let at = from | 0;
  for (; at <= last; at += STRIDE) {
    // Written out for four places, the loop takes half the time.
    while (
      at + 12 <= last &&
      (marked[Math.imul((view.getInt32(at, true) | FOLD) << 8, SPREAD) >>> 16]! |
        marked[Math.imul((view.getInt32(at + 3, true) | FOLD) << 8, SPREAD) >>> 16]! |
        marked[Math.imul((view.getInt32(at + 6, true) | FOLD) << 8, SPREAD) >>> 16]! |
        marked[Math.imul((view.getInt32(at + 9, true) | FOLD) << 8, SPREAD) >>> 16]!) ===
        0
    )
      at += 12;
    if (markAt(view, at) === 1 && hasStem(bytes, at, trigramOf(view.getInt32(at, true)))) return at + 1;
  }
  return at < bytes.length ? at : Infinity;
}
