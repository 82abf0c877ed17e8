import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Reading } from '../../core/formats/types.ts';
import type { Failure, JobOptions, Program } from '../../core/job/types.ts';
import type { PickedFile } from '../api/upload.ts';
import type { BuiltinName } from './builtins.ts';
import { areScripts, guessCommands, type Commands } from './streaming.ts';
import { TEMPLATES } from './templates.ts';

export type CodeLanguage = keyof typeof TEMPLATES;
export type Sources = Program['sources'];
export type Params = JobOptions['params'];

/** Files that are picked, and not yet stored. */
export interface Staged {
  files: PickedFile[];
  name: string;
  reading: Reading;
}

/** The job that is being put together. It outlives the page, so that a look at the map loses nothing. */
export interface Draft {
  /** The main input is one of these two. */
  staged: Staged | null;
  dataset: string | null;
  /** More datasets that are read as part of the main input, as the command line allows. */
  alsoReads: string[];
  /** The datasets for the job's further inputs and its side files, by their names. */
  others: Record<string, string>;
  mode: 'builtin' | CodeLanguage;
  /** Null until the user chooses, which leaves the choice to the kind of data. */
  builtin: BuiltinName | null;
  builtinParams: Partial<Record<BuiltinName, Params>>;
  code: Record<CodeLanguage, Sources>;
  /** The code that was in the editor before another job was opened there. */
  replaced: Partial<Record<CodeLanguage, Sources>>;
  codeParams: [name: string, value: string][];
  commands: Commands;
  /** The line that the editor marks. */
  fault: Failure['at'];
  options: Partial<Omit<JobOptions, 'params'>>;
  resultName: string;
}

export const useDraft = create<Draft>()(
  persist(
    (): Draft => ({
      staged: null,
      dataset: null,
      alsoReads: [],
      others: {},
      mode: 'builtin',
      builtin: null,
      builtinParams: {},
      code: TEMPLATES,
      replaced: {},
      codeParams: [],
      commands: guessCommands(TEMPLATES.streaming),
      fault: undefined,
      options: {},
      resultName: '',
    }),
    { name: 'draft', version: 1, partialize: ({ code, commands }) => ({ code, commands }) },
  ),
);

export const changeDraft = (change: Partial<Draft>): void => void useDraft.setState(change);

export function chooseData(data: Partial<Pick<Draft, 'staged' | 'dataset' | 'alsoReads'>>): void {
  changeDraft({ staged: null, dataset: null, alsoReads: [], ...data });
}

function languageOf(sources: Sources): CodeLanguage {
  if (areScripts(sources)) return 'streaming';
  return sources[0]!.name.endsWith('.py') ? 'python' : 'typescript';
}

export function openCode(sources: Sources, mode = languageOf(sources)): void {
  const { code, replaced } = useDraft.getState();
  const worthKeeping = [sources, TEMPLATES[mode]].every(
    (other) => JSON.stringify(other) !== JSON.stringify(code[mode]),
  );
  changeDraft({
    mode,
    code: { ...code, [mode]: sources },
    replaced: worthKeeping ? { ...replaced, [mode]: code[mode] } : replaced,
    fault: undefined,
    ...(mode === 'streaming' && { commands: guessCommands(sources) }),
  });
}
