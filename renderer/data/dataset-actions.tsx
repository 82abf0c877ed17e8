import { ArrowRight, Download, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { DatasetSummary } from '../../core/api/calls.ts';
import { call, downloadUrl } from '../api/client.ts';
import { t } from '../i18n/index.ts';
import { Button, ConfirmButton } from '../parts/controls.tsx';
import { startFrom } from '../workbench/actions.ts';
import { describeDataset } from './describe.ts';

const RESULT_FORMATS = {
  text: 'Text',
  csv: 'CSV',
  tsv: 'TSV',
  jsonl: 'JSON Lines',
  parquet: 'Parquet',
} as const;
const STORED_ENDINGS = { lines: 'txt', csv: 'csv', jsonl: 'jsonl' } as Record<string, string>;

type ResultFormat = keyof typeof RESULT_FORMATS;

/** The browser streams a download to disk, so its size does not matter. */
function download(
  { id, name, job, files, reading }: DatasetSummary,
  format: ResultFormat,
): { href: string; download: string } {
  const ending = job ? format.replace('text', 'txt') : files === 1 && STORED_ENDINGS[reading.format];
  return {
    href: downloadUrl({ dataset: id, as: job ? format : ending ? 'text' : 'tar' }),
    download: `${name}.${ending || 'tar'}`,
  };
}

export function DownloadIcon({ dataset }: { dataset: DatasetSummary }): ReactNode {
  const label = t('data.downloadNamed', { name: dataset.name });
  return (
    <a className="button quiet icon-only" aria-label={label} title={label} {...download(dataset, 'text')}>
      <Download />
    </a>
  );
}

export function SaveAs({ dataset }: { dataset: DatasetSummary }): ReactNode {
  const [format, setFormat] = useState<ResultFormat>('text');
  return (
    <div className="joined">
      {dataset.job && (
        <select
          aria-label={t('data.saveFormat')}
          value={format}
          onChange={({ target }) => setFormat(target.value as ResultFormat)}
        >
          {Object.entries({ ...RESULT_FORMATS, text: t('data.text') }).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
      <a className="button primary" {...download(dataset, format)}>
        <Download />
        {t('data.save')}
      </a>
    </div>
  );
}

export function UseAsInput({ dataset }: { dataset: DatasetSummary }): ReactNode {
  return (
    <Button icon={ArrowRight} act={() => startFrom(dataset.id)}>
      {t('data.useAsInput')}
    </Button>
  );
}

export function DeleteIcon({ dataset }: { dataset: DatasetSummary }): ReactNode {
  return (
    <ConfirmButton
      look="quiet"
      icon={Trash2}
      aria-label={t('data.deleteNamed', { name: dataset.name })}
      question={t('data.deleteQuestion', { name: dataset.name })}
      consequence={t('data.deleteText', { contents: describeDataset(dataset) })}
      answer={t('data.delete')}
      act={() => call('remove', { dataset: dataset.id })}
    />
  );
}
