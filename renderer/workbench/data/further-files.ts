// Files for a second input or a side file are stored at once. Refused ones are kept here until the user fixes them.
import { create } from 'zustand';
import { problemOf } from '../../api/client.ts';
import { store } from '../../api/upload.ts';
import { VERBATIM } from '../command/command.ts';
import type { OpenDraft } from '../draft/draft-store.ts';
import type { ReadProblem } from './file-choices.ts';
import type { Staged } from './staged.ts';

export const useRefusedFiles = create<Record<string, { staged: Staged; refusal: ReadProblem } | undefined>>(
  () => ({}),
);

export const keyOf = (open: OpenDraft, name: string): string => `${open.id} ${name}`;

export function chooseFurther(open: OpenDraft, name: string, dataset: string): void {
  useRefusedFiles.setState(({ [keyOf(open, name)]: _settled, ...others }) => others, true);
  open.change((now) => ({ others: { ...now.others, [name]: dataset } }));
}

export async function storeFurther(open: OpenDraft, name: string, staged: Staged): Promise<void> {
  const { files } = staged;
  const reading = open.draft.job.kind === 'command' ? VERBATIM : staged.reading;
  try {
    chooseFurther(open, name, (await store(files, { name: staged.name.trim(), reading })).dataset);
  } catch (error) {
    const problem = problemOf(error);
    if (problem.code !== 'problem-files' && !problem.detail?.file) throw error;
    // The job must not run on the data that these files were meant to replace.
    chooseFurther(open, name, '');
    useRefusedFiles.setState({ [keyOf(open, name)]: { staged, refusal: { problem, reading } } });
  }
}
