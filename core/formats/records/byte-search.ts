/** How many bytes `findByte` looks at. */
export const SEARCH_BYTES = 32;

/**
 * Bit n of the result is set if byte `at + n` is the one that `pattern` repeats four times.
 * It has no branches, which makes it several times faster than a call of `indexOf` for each short cell.
 */
export function findByte(bytes: DataView, at: number, pattern: number): number {
  return (
    findInWord(bytes.getInt32(at, true) ^ pattern) |
    (findInWord(bytes.getInt32(at + 4, true) ^ pattern) << 4) |
    (findInWord(bytes.getInt32(at + 8, true) ^ pattern) << 8) |
    (findInWord(bytes.getInt32(at + 12, true) ^ pattern) << 12) |
    (findInWord(bytes.getInt32(at + 16, true) ^ pattern) << 16) |
    (findInWord(bytes.getInt32(at + 20, true) ^ pattern) << 20) |
    (findInWord(bytes.getInt32(at + 24, true) ^ pattern) << 24) |
    (findInWord(bytes.getInt32(at + 28, true) ^ pattern) << 28)
  );
}

/** Has the top bit of each byte that is zero in `word`. */
export const zeroBytes = (word: number): number => ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;

/** The product gathers the four top bits. */
const findInWord = (word: number): number => Math.imul(zeroBytes(word), 0x00204081) >>> 28;
