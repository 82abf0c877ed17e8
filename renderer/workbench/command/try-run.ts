import { useMemo, useState } from 'react';
import type { RunSummary } from '../../../core/api/contract/run-calls.ts';
import { call } from '../../api/client.ts';
import { store, type PickedFile } from '../../api/upload.ts';
import { filledInputNames, prepare } from '../actions.ts';
import { visibleFiles } from '../data/first-part.ts';
import { runsOnValues, type Draft } from '../draft/draft.ts';
import { requestOf, type ProgramChoice } from '../draft/request.ts';
import { VERBATIM } from './command.ts';

/** The picked file that a command is tried on: the first, until the user chooses another. */
export function useTriedFile({ job, staged }: Draft): [PickedFile | undefined, (file: PickedFile) => void] {
  const [chosen, choose] = useState<PickedFile>();
  const files = job.kind === 'command' && job.over === 'files' ? staged?.files : undefined;
  const tried = useMemo(
    () => files && (chosen && files.includes(chosen) ? chosen : visibleFiles(files)[0]),
    [files, chosen],
  );
  return [tried, choose];
}

/** Makes one run on this PC: on `file` if there is one, or else the draft's first. */
export async function tryOneRun(
  draft: Draft,
  choice: ProgramChoice,
  file: PickedFile | undefined,
): Promise<RunSummary> {
  const { program, manifest } = await prepare(choice);
  const inputNames = filledInputNames(draft, manifest);
  const tryOn = (dataset: string | null): Promise<RunSummary> =>
    call('tryRun', { program, ...requestOf(draft, choice, inputNames, dataset) });
  if (!file) return tryOn(runsOnValues(draft.job) ? null : draft.dataset);
  // Without `found`, since the user has named this file, and it must not be left out as litter.
  const { dataset } = await store([{ name: file.name, blob: file.blob }], { name: null, reading: VERBATIM });
  try {
    return await tryOn(dataset);
  } finally {
    // If this call fails, the node deletes the unnamed dataset later.
    void call('remove', { dataset }).catch(() => {});
  }
}
