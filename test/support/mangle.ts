/** Seeded damage: truncation, flipped bytes, huge lengths, repeats and plain noise. */
export function mangler(seed: number) {
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  const noise = (length: number) => Buffer.from(Array.from({ length }, () => below(256)));
  function mangle(valid: Uint8Array): Buffer {
    const bytes = Buffer.from(valid);
    const at = below(bytes.length);
    switch (below(6)) {
      case 0:
        return bytes.subarray(0, at);
      case 1:
        return noise(below(300));
      case 2:
        return bytes.fill(0xff, at, Math.min(at + 4, bytes.length));
      case 3:
        return Buffer.concat([
          bytes.subarray(0, at),
          Buffer.alloc(below(20_000), bytes[at]),
          bytes.subarray(at),
        ]);
      case 4:
        return Buffer.concat([bytes.subarray(0, at), noise(1 + below(8)), bytes.subarray(at)]);
      default:
        for (let flips = 1 + below(3); flips > 0; flips--) bytes[below(bytes.length)] = below(256);
        return bytes;
    }
  }
  return { below, mangle };
}
