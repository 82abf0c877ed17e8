// Encodes keys, values and result pairs as bytes. This file has the buffer that they all use.
// A native call costs as much as a loop over dozens of bytes, so only long keys and values go to Node.

/** Every buffer here ends in this many spare bytes, so that the words at a key's end can be read whole. */
const SLACK_BYTES = 16;
const NATIVE_COPY_BYTES_MIN = 192;
const NATIVE_TEXT_LENGTH_MIN = 20;

// V8 has many internal string types. At a call site that has seen more than four, it looks up `length` and
// `charCodeAt` on every call. Written like this, they compile to a few instructions.
// oxlint-disable-next-line typescript/unbound-method
const { charCodeAt } = String.prototype;
const codeAt = (text: string, index: number): number => charCodeAt.call(text, index);
export const lengthOf = (text: string): number => ('' + text).length;

/** A buffer that grows. `length` bytes of it are in use, and reading goes on from `at`. */
export class Bytes {
  buffer: Buffer;
  view: DataView;
  length = 0;
  at = 0;
  #capacity: number;

  constructor(capacity = 256) {
    this.#capacity = capacity;
    this.buffer = Buffer.allocUnsafeSlow(capacity + SLACK_BYTES);
    this.view = new DataView(this.buffer.buffer);
  }

  static from(source: Uint8Array): Bytes {
    const bytes = new Bytes(source.length);
    bytes.append(source);
    return bytes;
  }

  /** May replace `buffer` and `view`. */
  reserve(count: number): void {
    if (this.length + count > this.#capacity) this.#grow(count);
  }

  #grow(count: number): void {
    this.#capacity = Math.max(this.length + count, this.#capacity * 2);
    const buffer = Buffer.allocUnsafeSlow(this.#capacity + SLACK_BYTES);
    this.buffer.copy(buffer, 0, 0, this.length);
    this.buffer = buffer;
    this.view = new DataView(buffer.buffer);
  }

  /** Valid until the next write. */
  used(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  /** A copy that shares no memory, so that job code may keep it. */
  slice(start: number, end: number): Uint8Array {
    return new Uint8Array(this.buffer.subarray(start, end));
  }

  writeByte(byte: number): void {
    this.reserve(1);
    this.buffer[this.length++] = byte;
  }

  writeVarint(value: number): void {
    this.reserve(5);
    const { buffer } = this;
    let at = this.length;
    for (; value > 127; value >>>= 7) buffer[at++] = value | 128;
    buffer[at] = value;
    this.length = at + 1;
  }

  readVarint(): number {
    const { buffer } = this;
    let byte = buffer[this.at++]!;
    let value = byte & 127;
    for (let shift = 7; byte > 127; shift += 7) {
      byte = buffer[this.at++]!;
      value |= (byte & 127) << shift;
    }
    return value;
  }

  append(source: Uint8Array): void {
    this.reserve(source.length);
    this.buffer.set(source, this.length);
    this.length = (this.length + source.length) | 0;
  }

  copy(source: Bytes, start: number, end: number): void {
    const count = end - start;
    this.reserve(count);
    const at = this.length;
    this.length = at + count;
    if (count >= NATIVE_COPY_BYTES_MIN) {
      source.buffer.copy(this.buffer, at, start, end);
      return;
    }
    const from = source.view;
    const to = this.view;
    for (let done = 0; done < count; done += 8) {
      to.setBigInt64(at + done, from.getBigInt64(start + done, true), true);
    }
  }

  /**
   * Writes UTF-8. Half of a surrogate pair, such as `word[0]` of an emoji, is written like a code point,
   * so that distinct strings stay distinct.
   */
  writeText(text: string): void {
    const count = lengthOf(text);
    if (count >= NATIVE_TEXT_LENGTH_MIN) return this.#writeAnyText(text);
    this.reserve(count);
    const { buffer, length } = this;
    let all = 0;
    for (let index = 0; index < count; index++) {
      const code = codeAt(text, index);
      buffer[length + index] = code;
      all |= code;
    }
    if (all > 127) return this.#writeAnyText(text);
    this.length = length + count;
  }

  /** The same as `writeText(String(value))`, without the string for a common integer. */
  writeNumberText(value: number): void {
    if (!(value > 0 && (value | 0) === value)) return this.writeText(String(value));
    this.reserve(10);
    for (let rest = value | 0; rest > 0; rest = (rest / 10) | 0) this.length++;
    let at = this.length;
    for (let rest = value | 0; rest > 0; rest = (rest / 10) | 0) this.buffer[--at] = 48 + (rest % 10);
  }

  #writeAnyText(text: string): void {
    if (text === knownText.text) return this.copy(knownText.bytes, knownText.start, knownText.end);
    const count = lengthOf(text);
    this.reserve(count < 2 ** 16 ? count * 3 : Buffer.byteLength(text));
    const written = this.buffer.write(text, this.length) | 0;
    if (written === count || text.isWellFormed()) {
      this.length += written;
      return;
    }
    for (const character of text) {
      const code = character.charCodeAt(0);
      if (character.isWellFormed()) this.length += this.buffer.write(character, this.length);
      else this.append(Uint8Array.of(0xed, 0x80 | ((code >> 6) & 63), 0x80 | (code & 63)));
    }
  }

  readText(start: number, end: number): string {
    const { buffer } = this;
    const codes = codesOfLength[end - start];
    if (codes !== undefined) {
      let all = 0;
      for (let index = 0; index < codes.length; index++) all |= codes[index] = buffer[start + index]!;
      if (all < 128) return String.fromCharCode.apply(null, codes);
    }
    const text = buffer.toString('utf8', start, end);
    return text.includes('\ufffd') ? readWithSurrogates(buffer.subarray(start, end)) : text;
  }
}

/** A text whose UTF-8 is at hand. Whoever changes the bytes must first empty the text. */
export const knownText = { text: '', bytes: new Bytes(), start: 0, end: 0 };

const codesOfLength = Array.from({ length: NATIVE_TEXT_LENGTH_MIN }, (_, length) =>
  Array.from({ length }, () => 0),
);

function readWithSurrogates(bytes: Buffer): string {
  let text = '';
  let start = 0;
  for (let at = bytes.indexOf(0xed); at >= 0; at = bytes.indexOf(0xed, start)) {
    const code = 0xd000 | ((bytes[at + 1]! & 63) << 6) | (bytes[at + 2]! & 63);
    text += bytes.toString('utf8', start, at) + String.fromCharCode(code);
    start = at + 3;
  }
  return text + bytes.toString('utf8', start);
}

/** Math.min for integers, without a branch or V8's conversion to a double. */
function lesser(a: number, b: number): number {
  const difference = (a - b) | 0;
  return (b + (difference & (difference >> 31))) | 0;
}

/** The four bytes at `start`, big-endian, of which only the first `length` count: the rest are zeros. */
export function wordAt(view: DataView, start: number, length: number): number {
  const halfShift = lesser(length & ~(length >> 31), 4) << 2;
  // In two steps, since a shift by 32 is a shift by 0.
  return view.getInt32(start | 0) & ~((-1 >>> halfShift) >>> halfShift);
}

/** Negative if the first range sorts first, and 0 if they are equal. */
export function compareBytes(
  a: DataView,
  aStart: number,
  aLength: number,
  b: DataView,
  bStart: number,
  bLength: number,
): number {
  const shared = lesser(aLength, bLength);
  for (let at = 0; at < shared; at += 4) {
    const x = a.getInt32(aStart + at);
    const y = b.getInt32(bStart + at);
    if (x === y) continue;
    if (at + (Math.clz32(x ^ y) >> 3) >= shared) break;
    return x >>> 0 < y >>> 0 ? -1 : 1;
  }
  return aLength - bLength;
}

/** The hash is never negative. It decides a key's reducer, so every PC must compute the same. */
export function hashBytes(view: DataView, start: number, length: number): number {
  let hash = length;
  let at = 0;
  do {
    hash = Math.imul(hash ^ wordAt(view, start + at, length - at), 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 15) ^ wordAt(view, start + at + 4, length - at - 4), 0x85ebca6b);
    hash ^= hash >>> 16;
    at += 8;
  } while (at < length);
  hash = Math.imul(hash, 0xc2b2ae35);
  return (hash ^ (hash >>> 15)) & 0x3fffffff;
}
