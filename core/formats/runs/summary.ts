import { text } from 'node:stream/consumers';
import type { Problem } from '../../errors.ts';
import { labelOf } from './record.ts';
import type { Run } from './run-reader.ts';

const OUTPUT_BYTES_SHOWN = 64 * 1024;
const FILES_SHOWN = 100;

/** A run that has ended, as people are shown it. */
export interface RunSummary {
  index: number;
  /** Its file's path, its value, or its grid values as `rate=0.1 seed=3`. */
  label: string;
  /** Null if it never started, or was stopped. */
  exit: number | null;
  seconds: number;
  failure: Problem | null;
  /** What else its owner should know, such as that a link was left out. */
  notes: Problem[];
  /** The start of its standard output, and the whole size. Of a failed run, only the end was kept. */
  output: string;
  outputBytes: number;
  /** The end of its standard error. */
  errors: string;
  /** The first of the files that it wrote, and how many there are. */
  files: { name: string; bytes: number }[];
  fileCount: number;
}

export async function summariseRun(run: Run, outputBytesMax = OUTPUT_BYTES_SHOWN): Promise<RunSummary> {
  const { index, exit, failure = null, notes, outputBytes, errors, files } = run;
  return {
    index,
    label: labelOf(run),
    exit,
    seconds: Math.round(run.ms) / 1000,
    failure,
    notes,
    output: await text(run.output(outputBytesMax)),
    outputBytes,
    errors,
    files: files.slice(0, FILES_SHOWN).map(({ name, bytes }) => ({ name, bytes })),
    fileCount: files.length,
  };
}
