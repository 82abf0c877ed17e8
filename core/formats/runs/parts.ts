// The result of a command that runs once for each file or value. A part holds the runs that one attempt made.
// This file says which part counts for each run. docs/storage.md describes the format.
import type { Chunk, Contents, RunPartSummary } from '../types.ts';

export interface RunPart extends RunPartSummary {
  chunks: Chunk[];
}

export function runPartsOf({ runs, chunks }: Contents): RunPart[] {
  let taken = 0;
  return runs!.parts.map(({ chunkCount, ...part }) => ({
    ...part,
    chunks: chunks.slice(taken, (taken += chunkCount)),
  }));
}

export type RunState = { part: RunPart; failed: boolean } | undefined;

/** Parts overlap after a retry or a change of master. A run's first success counts, or else its last failure. */
export function runStates(total: number, parts: RunPart[]): RunState[] {
  const states = Array.from<RunState>({ length: total });
  for (const part of parts) {
    const failed = new Set(part.failed);
    for (let run = part.first; run < part.first + part.count; run++)
      if (states[run]?.failed !== false) states[run] = { part, failed: failed.has(run) };
  }
  return states;
}

export const runStatesOf = (contents: Contents): RunState[] =>
  runStates(contents.runs!.total, runPartsOf(contents));

/** Leaves out the parts that count for no run. */
export function runContents(total: number, all: RunPart[]): Contents & Required<Pick<Contents, 'runs'>> {
  const states = runStates(total, all).filter((state) => state !== undefined);
  const counting = new Set(states.map(({ part }) => part));
  const parts = all.filter((part) => counting.has(part));
  const failed = states.filter((state) => state.failed).length;
  return {
    reading: { format: 'runs' },
    files: parts.reduce((sum, { files }) => sum + files, 0),
    chunks: parts.flatMap(({ chunks }) => chunks),
    runs: {
      total,
      succeeded: states.length - failed,
      failed,
      parts: parts.map(({ chunks, ...part }) => ({ ...part, chunkCount: chunks.length })),
    },
  };
}
