// Which records a trial takes: the first of each input, and what an earlier run of the job failed on.
import { InputReader } from '../../engine/task/input.ts';
import type { Split } from '../../engine/types.ts';
import { ChunkFile } from '../../formats/chunk/chunk-file.ts';
import type { Chunk } from '../../formats/types.ts';
import type { Failure } from '../../job/types.ts';

const RECORDS_MAX = 200;
/** Fewer records are taken when they are large, such as whole files. */
const BYTES_MAX = 256 * 1024;
/** A key's values may come from any record, so a trial of one maps the whole input, if it is no more than this. */
const WHOLE_BYTES_MAX = 16 * 2 ** 20;

export interface TrialSplit {
  split: Split;
  recordsMax?: number;
}

export interface TrialSample {
  /** What is shown after map. */
  shown: TrialSplit[];
  reduced: TrialSplit[];
  /** Whether the sample has the record or key that was asked for. */
  included?: boolean;
}

interface TrialInput {
  /** The splits of the whole job. */
  splits: Split[];
  chunkOf(split: Split): Chunk;
  pathOf(split: Split): Promise<string>;
}

const wholeChunk = (split: Split): Split => ({ ...split, index: 0, count: 1 });

/** The records between two of a chunk's marks that hold a line, if the chunk has it. */
function stretchWith(
  path: string,
  split: Split,
  file: string,
  line?: number,
): { from: number; to: number } | undefined {
  using chunk = new ChunkFile(path);
  const { marks, segments, records } = chunk.footer;
  const at = marks.findLastIndex(
    ([, , first, segment]) => segments[segment]!.name === file && first <= (line ?? first),
  );
  if (at < 0 || split.reading.format === 'runs' || split.reading.format === 'parquet') return undefined;
  const from = marks[at]![1];
  using reader = new InputReader(path, { index: from, count: records }, { format: split.reading.format });
  // The file may go on in the next chunk.
  while (reader.next()) if (reader.line >= (line ?? 0)) return { from, to: marks[at + 1]?.[1] ?? records };
  return undefined;
}

async function withRecord(
  first: TrialSplit[],
  source: TrialInput,
  file: string,
  line?: number,
  task = 0,
): Promise<TrialSplit[] | undefined> {
  const { splits } = source;
  const likeliestFirst = [...splits.slice(task, task + 1), ...splits];
  for (const [split] of Map.groupBy(likeliestFirst, ({ chunkId }) => chunkId).values()) {
    const stretch = stretchWith(await source.pathOf(split!), split!, file, line);
    if (!stretch) continue;
    const { records } = source.chunkOf(split!);
    const near = first.find(
      (piece) => piece.split.chunkId === split!.chunkId && stretch.from < piece.recordsMax!,
    );
    if (!near) return [...first, { split: { ...split!, index: stretch.from, count: records } }];
    // One piece holds both, so that no record counts twice.
    const count = Math.max(1, Math.floor(records / Math.max(stretch.to, near.recordsMax!)));
    return first.map((piece) => (piece === near ? { split: { ...near.split, count } } : piece));
  }
  return undefined;
}

export async function chooseSample(
  source: TrialInput,
  failedOn: Failure['record'],
  task?: number,
): Promise<TrialSample> {
  const first = [...Map.groupBy(source.splits, ({ input }) => input).values()].map(([split]): TrialSplit => {
    const { bytes, records } = source.chunkOf(split!);
    const recordsMax = Math.min(RECORDS_MAX, Math.ceil((BYTES_MAX * records) / Math.max(1, bytes)));
    return { split: wholeChunk(split!), recordsMax };
  });
  if (!failedOn) return { shown: first, reduced: first };
  if (failedOn.file !== undefined) {
    const pieces = await withRecord(first, source, failedOn.file, failedOn.line, task);
    return { shown: pieces ?? first, reduced: pieces ?? first, included: pieces !== undefined };
  }
  const included = source.splits.reduce((total, { bytes }) => total + bytes, 0) <= WHOLE_BYTES_MAX;
  const whole = source.splits
    .filter(({ index }) => index === 0)
    .map((split) => ({ split: wholeChunk(split) }));
  return { shown: first, reduced: included ? whole : first, included };
}
