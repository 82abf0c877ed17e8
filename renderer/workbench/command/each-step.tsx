// A command's first step: the files or values that it runs on.
import { use, useMemo, type ReactNode } from 'react';
import { useCall } from '../../api/client.ts';
import type { PickedFile } from '../../api/upload.ts';
import { formatBytes } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Segments, TextAreaField, TextField } from '../../parts/controls.tsx';
import { Card, RowsTable } from '../../parts/display.tsx';
import { DataTools, NoData, StoreAsField } from '../data/data-step.tsx';
import { visibleFiles } from '../data/first-part.ts';
import { ReadsContext } from '../data/reads.ts';
import { useDraft } from '../draft/draft-store.ts';
import type { CommandJob } from '../draft/draft.ts';
import { NamedRows } from '../forms/named-rows.tsx';
import { VERBATIM } from './command.ts';

const SOURCES = ['files', 'range', 'list', 'grid'] as const;
const ROWS_MAX = 200;

interface Choice {
  tried: PickedFile | undefined;
  onChoose(this: void, file: PickedFile): void;
}

function PickedFiles({ files, tried, onChoose }: Choice & { files: PickedFile[] }): ReactNode {
  const visible = useMemo(() => visibleFiles(files), [files]);
  return (
    <div className="rows picked-files" role="radiogroup" aria-label={t('command.fileToTry')}>
      {visible.slice(0, ROWS_MAX).map((file) => (
        <label key={file.name}>
          <input type="radio" name="tried" checked={file === tried} onChange={() => onChoose(file)} />
          <span className="clip">{file.name}</span>
          {file === tried && <span className="set-option">{t('command.toTry')}</span>}
          <span className="grow right muted number">{formatBytes(file.blob.size)}</span>
        </label>
      ))}
      {visible.length > ROWS_MAX && (
        <small>{t('command.moreFiles', { count: visible.length - ROWS_MAX })}</small>
      )}
    </div>
  );
}

/** Only a dataset of whole files has their names as its rows. */
function StoredFiles({ dataset }: { dataset: string }): ReactNode {
  const rows = useCall('rows', { dataset, start: 0, count: ROWS_MAX }).data;
  if (rows?.columns.join() !== 'file,bytes') return null;
  return (
    <div className="preview">
      <RowsTable label={t('command.over.files')} rows={rows} />
    </div>
  );
}

function Files(choice: Choice): ReactNode {
  const [{ staged, dataset }] = useDraft();
  if (!staged && !dataset) return <NoData />;
  return (
    <div className="data-step">
      {staged ? (
        <div className="preview">
          <PickedFiles files={staged.files} {...choice} />
        </div>
      ) : (
        <StoredFiles dataset={dataset!} />
      )}
      <div className="stack each-note">
        <StoreAsField />
        <p className="muted">{t(staged ? 'command.pickedNote' : 'command.storedNote')}</p>
      </div>
    </div>
  );
}

function Values({ job }: { job: CommandJob }): ReactNode {
  const [, change] = useDraft();
  const set = (parts: Partial<CommandJob>): void => change({ job: { ...job, ...parts } });
  return (
    <div className="stack values">
      {job.over === 'range' && (
        <TextField
          label={t('command.over.range')}
          hint={t('command.rangeHint')}
          placeholder="1..200"
          required
          fixes="values"
          value={job.range}
          onChange={(range) => set({ range })}
        />
      )}
      {job.over === 'list' && (
        <TextAreaField
          label={t('command.values')}
          hint={t('command.listHint')}
          required
          fixes="values"
          value={job.list}
          onChange={(list) => set({ list })}
        />
      )}
      {job.over === 'grid' && (
        <>
          <small>{t('command.gridHint')}</small>
          <NamedRows of="grid" rows={job.grid} onChange={(grid) => set({ grid })} />
        </>
      )}
    </div>
  );
}

export function EachStep({ job, ...choice }: Choice & { job: CommandJob }): ReactNode {
  const [{ staged, dataset }, change] = useDraft();
  const { runCount } = use(ReadsContext)!;
  const tools = (
    <>
      <Segments
        label={t('command.runFor')}
        value={job.over}
        choices={SOURCES.map((source) => [source, t(`command.over.${source}`)])}
        onChange={(over) => change({ job: { ...job, over } })}
      />
      {job.over === 'files' && (staged ?? dataset) && <DataTools wanted={VERBATIM} />}
      {job.over !== 'files' && runCount !== undefined && (
        <span className="muted">{t('count.runs', { count: runCount })}</span>
      )}
    </>
  );
  return (
    <Card step={1} title={t('work.data')} tools={tools}>
      {job.over === 'files' ? <Files {...choice} /> : <Values job={job} />}
    </Card>
  );
}
