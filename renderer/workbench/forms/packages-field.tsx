import { useState, type ReactNode } from 'react';
import useSWR from 'swr';
import { t } from '../../i18n/index.ts';
import { TextField } from '../../parts/controls.tsx';
import { FieldErrors } from '../../parts/field-errors.tsx';
import { environmentFor } from '../actions.ts';
import { useDraft } from '../draft/draft-store.ts';
import type { JobWithFiles } from '../draft/draft.ts';
import type { ProgramChoice } from '../draft/request.ts';

const EXAMPLES: Partial<Record<JobWithFiles['kind'], string>> = {
  python: 'numpy, pandas=3',
  command: 'ffmpeg, r-base',
};

/** What is typed counts once the user leaves the field, since half a name may be another package to download. */
export function PackagesField({ job, choice }: { job: JobWithFiles; choice: ProgramChoice }): ReactNode {
  const [, change] = useDraft();
  const [typed, setTyped] = useState<string>();
  const { data, error, isLoading } = useSWR(choice.packages, environmentFor, {
    revalidateOnFocus: false,
    shouldRetryOnError: false,
  });
  const commit = (): void => {
    if (typed !== undefined && typed !== (job.packages ?? ''))
      change({ job: { ...job, packages: typed || undefined, environment: undefined } });
    setTyped(undefined);
  };
  const isSettled = typed === undefined;
  const hint =
    isSettled && isLoading
      ? t('work.packagesFetching')
      : isSettled && data
        ? t('work.packagesReady', { platform: data.environment!.platform })
        : t('work.packagesHint');
  return (
    <FieldErrors error={isSettled ? error : undefined}>
      <TextField
        label={t('work.packages')}
        hint={hint}
        placeholder={EXAMPLES[job.kind] ?? 'r-base'}
        fixes="packages"
        value={typed ?? job.packages ?? ''}
        onChange={setTyped}
        onBlur={commit}
        onKeyDown={({ key }) => key === 'Enter' && commit()}
      />
    </FieldErrors>
  );
}
