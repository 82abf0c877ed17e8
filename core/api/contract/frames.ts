import type { FileStream } from '../../formats/types.ts';
import { bodyLength, frame, PREFIX_BYTES } from '../../frames.ts';
import { ByteSource, malformed } from './byte-source.ts';

export const HEADER_BYTES_MAX = 32_768;
const SEND_BYTES_MIN = 256 * 1024;

/**
 * Files travel as frames: a 4-byte length, that much JSON, then `bytes` bytes. A frame with `more` is
 * continued by the next, so that a sender need not know a file's size beforehand.
 */
interface FrameHeader {
  name: string;
  /** As in `FileStream`. It counts in a file's first frame. */
  found?: string;
  last?: boolean;
  truncated?: boolean;
  bytes: number;
  more?: boolean;
}

const frameHeader = (header: FrameHeader): Uint8Array => frame(Buffer.from(JSON.stringify(header)));

async function* framePieces(
  files: AsyncIterable<FileStream> | Iterable<FileStream>,
): AsyncGenerator<Uint8Array> {
  for await (const { name, found, last, bytes } of files) {
    for await (const block of bytes) {
      yield frameHeader({ name, found, last, bytes: block.length, more: true });
      yield block;
    }
    yield frameHeader({ name, found, bytes: 0 });
  }
}

/** Small pieces are gathered, because a write for each would be most of the cost of many small files. */
export async function* toFrames(
  files: AsyncIterable<FileStream> | Iterable<FileStream>,
): AsyncGenerator<Uint8Array> {
  let gathered: Uint8Array[] = [];
  let gatheredBytes = 0;
  for await (const piece of framePieces(files)) {
    const large = piece.length >= SEND_BYTES_MIN;
    if (!large) {
      gathered.push(piece);
      gatheredBytes += piece.length;
    }
    if (large || gatheredBytes >= SEND_BYTES_MIN) {
      yield Buffer.concat(gathered);
      gathered = [];
      gatheredBytes = 0;
    }
    if (large) yield piece;
  }
  yield Buffer.concat(gathered);
}

async function readHeader(source: ByteSource): Promise<FrameHeader> {
  const length = bodyLength(await source.exactly(PREFIX_BYTES));
  if (length > HEADER_BYTES_MAX) throw malformed();
  return parseHeader((await source.exactly(length)).toString());
}

export function parseHeader(json: string): FrameHeader {
  try {
    const header = JSON.parse(json) as FrameHeader;
    const named = typeof header.name === 'string' && typeof (header.found ?? '') === 'string';
    if (named && Number.isSafeInteger(header.bytes) && header.bytes >= 0) return header;
  } catch {
    // Refused below, like any other header of the wrong shape.
  }
  throw malformed();
}

export async function* asOneFrame(
  header: FrameHeader,
  blocks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  yield frameHeader({ ...header, last: true });
  yield* blocks;
}

/** Yields the file that `header` starts, and then leaves `source` at its end. */
export async function* fileAfter(header: FrameHeader, source: ByteSource): AsyncGenerator<FileStream> {
  const next = async (): Promise<IteratorResult<Uint8Array>> => {
    while (header.bytes === 0) {
      if (!header.more) return { done: true, value: undefined };
      header = await readHeader(source);
    }
    const value = await source.upTo(header.bytes);
    header.bytes -= value.length;
    return { value };
  };
  yield {
    name: header.name,
    found: header.found ?? undefined,
    last: header.last,
    ...(header.truncated === true && { truncated: true }),
    bytes: { [Symbol.asyncIterator]: () => ({ next }) },
  };
  // A reader may pass over a file, or stop before its end.
  while (!(await next()).done);
}

export async function* fromFrames(blocks: AsyncIterable<Uint8Array>): AsyncGenerator<FileStream> {
  const source = new ByteSource(blocks);
  while (await source.hasMore()) yield* fileAfter(await readHeader(source), source);
}
