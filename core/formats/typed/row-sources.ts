// The file and line of each row of a typed chunk, for errors. They follow the chunk's Parquet data, as JSON.
import { ChunkFile } from '../chunk/chunk-file.ts';

interface Source {
  file: string;
  line: number;
}

/** A run is rows that were on consecutive lines of one file. Most chunks have one. */
type Run = [row: number, line: number, file?: string];

export class RowSourceWriter {
  #runs: Run[] = [];
  #file: string | undefined;
  #line = 0;

  add(row: number, { file, line }: Source): void {
    if (file !== this.#file) this.#runs.push([row, line, file]);
    else if (line !== this.#line + 1) this.#runs.push([row, line]);
    this.#file = file;
    this.#line = line;
  }

  /** The next row is then the first of another chunk. */
  take(): Buffer {
    const runs = this.#runs;
    [this.#runs, this.#file] = [[], undefined];
    return Buffer.from(JSON.stringify(runs));
  }
}

/** Ask `sourceOf` for rows in order. It knows none of a query's result, or of a Parquet file that began in another chunk. */
export function rowSources(path: string): { rows: number; sourceOf: (row: number) => Source | undefined } {
  using chunk = new ChunkFile(path);
  const { records, layouts, marks, segments } = chunk.footer;
  const length = layouts[0]?.sourcesBytes;
  const runs = length
    ? (JSON.parse(chunk.read(chunk.bytes - length, chunk.bytes).toString()) as Run[])
    : marks.map(([, row, , segment]): Run => [
        row,
        1,
        segments[segment]!.continued ? '' : segments[segment]!.name,
      ]);
  let [next, file] = [0, ''];
  return {
    rows: records,
    sourceOf(row) {
      for (; next < runs.length && runs[next]![0] <= row; next++) file = runs[next]![2] ?? file;
      const [first = 0, line = 0] = runs[next - 1] ?? [];
      return file ? { file, line: line + row - first } : undefined;
    },
  };
}
