import { closeSync, openSync, utimesSync, writeFileSync } from 'node:fs';
import { ChunkFile } from '../../formats/chunk/chunk-file.ts';

const COPY_BYTES = 2 ** 20;
/** Every input has this date, so that a change to it shows, and runs give the same output on every PC. */
const INPUT_DATE = new Date('2000-01-01T00:00:00Z');

/** The files that start in one chunk. Many attempts in a row read the same chunk, whose footer may be large. */
export class InputFiles implements Disposable {
  readonly path: string;
  readonly #chunk: ChunkFile;
  readonly #firstSegment: number;

  constructor(path: string) {
    this.path = path;
    this.#chunk = new ChunkFile(path);
    this.#firstSegment = this.#chunk.footer.segments[0]?.continued ? 1 : 0;
  }

  nameOf(file: number): string {
    return this.#chunk.footer.segments[this.#firstSegment + file]!.name;
  }

  /** `following` are the chunks that hold the rest of the file. Returns its size. */
  copy(file: number, following: string[], to: string, onProgress: () => void): number {
    using stack = new DisposableStack();
    const descriptor = stack.adopt(openSync(to, 'wx'), closeSync);
    const copySegment = (chunk: ChunkFile, segment: number): number => {
      const [start, end] = [chunk.footer.segments[segment]!.start, chunk.segmentEnd(segment)];
      for (let at = start; at < end; at += COPY_BYTES) {
        writeFileSync(descriptor, chunk.read(at, Math.min(end, at + COPY_BYTES)));
        onProgress();
      }
      return end - start;
    };
    let bytes = copySegment(this.#chunk, this.#firstSegment + file);
    for (const path of following) {
      using chunk = new ChunkFile(path);
      bytes += copySegment(chunk, 0);
    }
    utimesSync(to, INPUT_DATE, INPUT_DATE);
    return bytes;
  }

  [Symbol.dispose](): void {
    this.#chunk[Symbol.dispose]();
  }
}
