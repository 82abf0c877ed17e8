// What the form's inputs need to know of the job: how it reads each, and what the node last said of them.
import { createContext, useState } from 'react';
import useSWR from 'swr';
import type { Problem } from '../../../core/errors.ts';
import type { ReadOptions } from '../../../core/formats/types.ts';
import { ONCE, problemOf } from '../../api/client.ts';
import { useDebounced } from '../../parts/hooks.ts';
import { prepare } from '../actions.ts';
import { datasetFor, readingOf, type Draft } from '../draft/draft.ts';
import { mainTableOf } from '../sql/main-table.ts';
import type { ReadProblem } from './file-choices.ts';
import type { Input } from './preview.ts';
import { inputNamesOf, type InputNames, type ProgramChoice } from '../draft/request.ts';

const TYPING_MS = 700;

export interface Reads {
  inputNames: InputNames;
  /** How many values a command runs on, if it compiles as it is. */
  runCount: number | undefined;
  wanted(name: string): ReadOptions;
  /** Whether a problem is about this input. One that names none is about the main input. */
  isAbout(name: string, problem: Problem): boolean;
  refusalOf(name: string): ReadProblem | undefined;
  /** Records the error of a trial or a run, and rethrows it. */
  refused(this: void, error: unknown): never;
}

export const ReadsContext = createContext<Reads | null>(null);

export function storedInput(draft: Draft, dataset: string | null): Input | null {
  return dataset ? { source: dataset, reading: readingOf(draft, dataset) } : null;
}

export function mainInput(draft: Draft): Input | null {
  const { staged, dataset } = draft;
  return staged ? { source: staged.files, reading: staged.reading } : storedInput(draft, dataset);
}

export function useReads(draft: Draft, choice: ProgramChoice): Reads {
  const settled = useDebounced(choice, TYPING_MS);
  // While the code does not compile, keep the last manifest that did.
  const prepared = useSWR(draft.job.kind !== 'sql' && settled, prepare, { ...ONCE, keepPreviousData: true });
  const manifest = draft.job.kind === 'sql' ? undefined : prepared.data?.manifest;
  const inputNames = inputNamesOf(draft.job, manifest, mainTableOf(draft));
  const { main, sides } = inputNames;
  const [last, setLast] = useState<{ problem: Problem; draft: Draft }>();
  const isAbout = (name: string, { detail }: Problem): boolean => (detail?.input ?? main) === name;
  const inputIn = (of: Draft, name: string): Input | null =>
    name === main ? mainInput(of) : storedInput(of, datasetFor(of, name));
  return {
    inputNames,
    runCount: prepared.error ? undefined : manifest?.runs?.values,
    isAbout,
    wanted(name) {
      const readings = (sides.includes(name) && name !== main ? manifest?.sides : manifest?.inputs) ?? {};
      return readings[Object.hasOwn(readings, name) ? name : ''] ?? {};
    },
    refusalOf(name) {
      const then = last?.draft.job === draft.job && isAbout(name, last.problem) && inputIn(last.draft, name);
      if (!then || then.source !== inputIn(draft, name)?.source) return undefined;
      return { problem: last.problem, reading: then.reading };
    },
    refused(error) {
      setLast({ problem: problemOf(error), draft });
      throw error;
    },
  };
}
