// Finds where a row may be labelled as a total, in all of a large table's bytes. Pure.
// A regular expression would take over a third of the import's time, so this looks at every third place alone.

/** Every label of extra-rows.ts holds one of these. `?` is any byte. */
const STEMS = [
  ...['total', 'totaa', '?sum?', 'somme', 'soma?', 'gesam', 'ergeb', 'razem', 'celke', 'yhtee', 'topla'],
  ...[
    '合计',
    '总计',
    '小计',
    '合計',
    '總計',
    '総計',
    '小計',
    '합계',
    '소계',
    '汇总',
    '集計',
    'тог',
    'ТОГ',
    'сег',
    'СЕГ',
  ],
].map((stem) => Buffer.from(stem).subarray(0, 5));
const STRIDE = 3;
const ANY = 0x3f;

/** Of the low three bytes, in any case. */
const hash = (word: number): number => Math.imul((word | 0x202020) << 8, 0x9e3779b1) >>> 16;

const MARKED = new Uint8Array(2 ** 16);
for (const stem of STEMS) {
  for (let at = 0; at < STRIDE; at++) {
    for (let any = 0; any < 256; any++) {
      const [a, b, c] = [...stem.subarray(at, at + 3)].map((byte) => (byte === ANY ? any : byte));
      MARKED[hash(a! | (b! << 8) | (c! << 16))] = 1;
    }
  }
}

function hasStemAround(bytes: Buffer, place: number): boolean {
  for (let start = place - STRIDE + 1; start <= place; start++) {
    for (const stem of STEMS) {
      let at = 0;
      while (at < stem.length && (stem[at] === ANY || (stem[at]! | 0x20) === (bytes[start + at]! | 0x20)))
        at++;
      if (at === stem.length) return true;
    }
  }
  return false;
}

/** A place within the next stem, or Infinity. The last three bytes are always such a place. */
export function nextLabelStem(bytes: Buffer, from: number): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = from;
  for (const last = bytes.length - 4; at <= last; at += STRIDE)
    if (MARKED[hash(view.getInt32(at, true))] === 1 && hasStemAround(bytes, at)) return at + 1;
  return at < bytes.length ? at : Infinity;
}
