// Files as a browser sends them: multipart/form-data, in which each field's name is a frame's header, URL-encoded.
// The header gives the file's size, so its bytes need not be searched for the boundary, as a library would.
import { unescape } from 'node:querystring';
import type { FileStream } from '../../formats/types.ts';
import { ByteSource, malformed } from './byte-source.ts';
import { fileAfter, HEADER_BYTES_MAX, parseHeader } from './frames.ts';

/** URL-encoding may triple a header, and the browser adds the file's own name. */
const LINE_BYTES_MAX = 4 * HEADER_BYTES_MAX;

export async function* fromForm(blocks: AsyncIterable<Uint8Array>): AsyncGenerator<FileStream> {
  const source = new ByteSource(blocks);
  const line = (): Promise<string> => source.line(LINE_BYTES_MAX);
  const boundary = await line();
  for (let mark = boundary; mark !== `${boundary}--`; mark = await line()) {
    if (mark !== boundary) throw malformed();
    const [, name = ''] = /; name="([^"]*)"/.exec(await line()) ?? [];
    const header = parseHeader(unescape(name));
    while ((await line()) !== '');
    yield* fileAfter(header, source);
    // Anything more means that the file has changed size since it was picked.
    if ((await line()) !== '') throw malformed();
  }
}
