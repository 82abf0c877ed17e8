import { Database, FileUp } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReadOptions } from '../../../core/formats/types.ts';
import { problemText, t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { stage } from '../actions.ts';
import { DatasetField } from './data-step.tsx';
import { useDraft, useOpenDraft } from '../draft/draft-store.ts';
import { datasetFor, withReading } from '../draft/draft.ts';
import { chooseFurther, keyOf, storeFurther, useRefusedFiles } from './further-files.ts';
import { InputPanel } from './input-panel.tsx';
import { askForFiles } from '../files/picked-files.ts';
import { usePreview } from './preview.ts';
import { storedInput } from './reads.ts';

interface Props {
  name: string;
  label: string;
  /** More buttons. */
  children?: ReactNode;
}

/** Chooses the dataset for a job's second input or for a side file, or stores one for it. */
export function FurtherInput({ name, label, children }: Props): ReactNode {
  const open = useOpenDraft();
  const [draft, change] = useDraft();
  const dataset = datasetFor(draft, name);
  const key = keyOf(open, name);
  const waiting = useRefusedFiles((all) => (dataset ? undefined : all[key]));
  const staged = waiting?.staged;
  const chosen = staged ? { source: staged.files, reading: staged.reading } : storedInput(draft, dataset);
  // A command's files are not read as records, so there is nothing to preview.
  const input = draft.job.kind === 'command' ? null : chosen;
  const sample = usePreview(input);
  const read = (reading: ReadOptions): void => {
    if (waiting) useRefusedFiles.setState({ [key]: { ...waiting, staged: { ...waiting.staged, reading } } });
    else change(withReading(dataset, reading));
  };
  const pick = async (): Promise<void> => {
    const picked = await askForFiles('files');
    if (picked.length > 0) await storeFurther(open, name, stage(picked));
  };
  // A fault past the first part of the files is one that the preview cannot show.
  const isUnseen = waiting && sample.dataset && waiting.refusal.reading === staged?.reading;
  return (
    <div className="further-input" role="group" aria-label={t('reading.of', { name: label })}>
      <div className="row">
        <DatasetField
          label={label}
          fixes={`inputs.${name}`}
          value={dataset}
          onChange={(id) => chooseFurther(open, name, id)}
        />
        <Button icon={FileUp} aria-label={t('work.pickFor', { name: label })} act={pick} />
        {children}
      </div>
      {input && (
        <details open={Boolean(staged) || JSON.stringify(input.reading) !== '{}' || undefined}>
          <summary>{staged ? t('reading.notYetStored', { name: staged.name }) : t('reading.show')}</summary>
          <InputPanel name={name} input={input} sample={sample} onChange={read} refusal={waiting?.refusal} />
          {isUnseen && (
            <small className="fault" role="alert">
              {problemText(waiting.refusal.problem)}
            </small>
          )}
          {staged && (
            <Button icon={Database} act={() => storeFurther(open, name, staged)}>
              {t('reading.storeAndUse')}
            </Button>
          )}
        </details>
      )}
    </div>
  );
}
