// The workbench's data step: choosing the inputs, previewing them,
// and setting read options for all the files or for single ones.
import { Database, Upload, X } from 'lucide-react';
import { use, type ReactNode } from 'react';
import type { ReadOptions } from '../../../core/formats/types.ts';
import { useLive } from '../../api/live.ts';
import { totalBytesOf } from '../../api/upload.ts';
import { describeDataset } from '../../data/describe.ts';
import { formatBytes } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Button, SelectField, TextField } from '../../parts/controls.tsx';
import { Card } from '../../parts/display.tsx';
import { sampleDataset, storeStaged } from '../actions.ts';
import { useDraft } from '../draft/draft-store.ts';
import { withData, withReading } from '../draft/draft.ts';
import { PickButtons } from '../files/drop-anywhere.tsx';
import { InputPanel } from './input-panel.tsx';
import type { Sample } from './preview.ts';
import { mainInput, ReadsContext } from './reads.ts';
import { ownedTitle } from '../../people/ownership.ts';

export function DatasetField({
  label,
  fixes,
  value,
  onChange,
}: {
  label: string;
  fixes?: string;
  value: string;
  onChange: (id: string) => void;
}): ReactNode {
  const datasets = useLive((live) => live.datasets);
  const choices = datasets
    .toSorted((a, b) => b.at - a.at)
    .map((dataset) => [dataset.id, ownedTitle(dataset)] as const);
  return (
    <SelectField
      label={label}
      fixes={fixes}
      value={value}
      choices={[['', t('common.choose')], ...choices]}
      onChange={onChange}
    />
  );
}

export function NoData(): ReactNode {
  const hasDatasets = useLive((live) => live.datasets.length > 0);
  const [{ job }, change] = useDraft();
  const choose = (dataset: string): void => change(withData({ dataset }));
  return (
    <div className="drop-zone">
      <Upload />
      <div className="grow">
        <h3>{t('work.dropInvite')}</h3>
        <p className="muted">{t(job.kind === 'command' ? 'command.dropWhat' : 'work.dropWhat')}</p>
        <div className="row">
          <PickButtons />
          <Button look="quiet" act={() => sampleDataset().then(choose)}>
            {t('work.useSample')}
          </Button>
        </div>
      </div>
      {hasDatasets && <DatasetField label={t('work.orStored')} value="" onChange={choose} />}
    </div>
  );
}

/** What the chosen data is, and the buttons that store or change it. `wanted` is how to store it. */
export function DataTools({ wanted }: { wanted?: ReadOptions }): ReactNode {
  const [{ staged, dataset, alsoReads }, change] = useDraft();
  const reads = use(ReadsContext)!;
  const stored = useLive(({ datasets }) => datasets.find(({ id }) => id === dataset));
  return (
    <>
      <span className="grow muted clip">
        {staged
          ? `${t('count.files', { count: staged.files.length })} · ${formatBytes(totalBytesOf(staged.files))} · ${t('work.notStored')}`
          : stored && `${stored.title} · ${describeDataset(stored)}`}
        {alsoReads.length > 0 && ` · ${t('work.alsoReads', { count: alsoReads.length })}`}
      </span>
      {staged && (
        <Button
          icon={Database}
          disabled={!staged.name.trim()}
          act={() => storeStaged(staged, change, wanted).catch(reads.refused)}
        >
          {t('work.storeOnly')}
        </Button>
      )}
      <Button look="quiet" icon={X} act={() => change(withData({}))}>
        {t('work.otherData')}
      </Button>
    </>
  );
}

export function StoreAsField(): ReactNode {
  const [{ staged }, change] = useDraft();
  if (!staged) return null;
  return (
    <TextField
      label={t('reading.name')}
      required
      fixes={['name', 'name-taken', 'name-in-use', 'bad-name']}
      value={staged.name}
      onChange={(name) => change({ staged: { ...staged, name } })}
    />
  );
}

export function DataStep({ sample }: { sample: Sample }): ReactNode {
  const [draft, change] = useDraft();
  const reads = use(ReadsContext)!;
  const { staged, dataset } = draft;
  const input = mainInput(draft);
  const read = (reading: ReadOptions): void =>
    change(staged ? { staged: { ...staged, reading } } : withReading(dataset!, reading));
  return (
    <Card step={1} title={t('work.data')} tools={input && <DataTools />}>
      {input ? (
        <InputPanel
          name={reads.inputNames.main}
          input={input}
          sample={sample}
          onChange={read}
          store={
            staged && (
              <Button sendsForm act={() => storeStaged(staged, change).catch(reads.refused)}>
                {t('types.storeToSee')}
              </Button>
            )
          }
        >
          <StoreAsField />
        </InputPanel>
      ) : (
        <NoData />
      )}
    </Card>
  );
}
