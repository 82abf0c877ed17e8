const NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN/g;

/** Makes blocks of whole lines into what `standardJson` would write, as lines or as one array. */
export async function* standardJsonLines(
  blocks: AsyncIterable<Buffer>,
  asArray: boolean,
): AsyncGenerator<Uint8Array, void> {
  let before = '[\n';
  for await (const block of blocks) {
    const isFinite = !block.includes('NaN') && !block.includes('Infinity');
    if (isFinite && !asArray) {
      yield block;
      continue;
    }
    let text = block.toString('latin1');
    if (!isFinite) text = text.replace(NOT_FINITE, (token) => (token.startsWith('"') ? token : `"${token}"`));
    yield Buffer.from(asArray ? before + text.slice(0, -1).replaceAll('\n', ',\n') : text, 'latin1');
    before = ',\n';
  }
  if (asArray) yield Buffer.from(before === '[\n' ? '[\n]\n' : '\n]\n');
}
