// A command that runs once for each file or value. This folder compiles one, and fills in its placeholders.
// core/worker/runs makes the runs, and core/formats/runs stores what they give.
import type { Word } from '../streaming/types.ts';

/** The master keeps a task for each run. */
export const RUNS_MAX = 100_000;

/** As they were typed. A range and a list may be given together. */
export interface TypedValues {
  range?: string;
  list?: string[];
  /** Such as `seed=1..20`. */
  grid?: string[];
}

/** The `code` of a command's Program, as JSON. */
export interface CommandJob {
  /** The command as one shell line, for people. */
  typed: string;
  /** The pieces of a shell line, or else one for each argument. */
  words: Word[];
  isLine: boolean;
  /** The scripts that it names. */
  files: { name: string; base64: string }[];
  /** With none, it runs on files. */
  values?: TypedValues;
  variables?: Record<string, string>;
  timeoutMs?: number;
  /** The most that a run may print. By default that depends on its input. */
  printedBytesMax?: number;
}
