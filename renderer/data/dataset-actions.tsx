import { ArrowRight, Download, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { DatasetSummary, DownloadOptions } from '../../core/api/contract/calls.ts';
import { call, downloadUrl, requireDownloadable } from '../api/client.ts';
import { formatList } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Button, ConfirmButton } from '../parts/controls.tsx';
import { canChange, ownedTitle } from '../people/ownership.ts';
import { startFrom } from '../workbench/actions.ts';
import { describeDataset, holdsRuns } from './describe.ts';
import { RenameIcon } from './rename.tsx';

const RESULT_FORMATS = {
  text: 'Text',
  xlsx: 'Excel',
  csv: 'CSV',
  tsv: 'TSV',
  jsonl: 'JSON Lines',
  parquet: 'Parquet',
} as const;

type ResultFormat = keyof typeof RESULT_FORMATS | 'tar';
type Compression = DownloadOptions['compression'];
type Link = { href: string; download: string };

function formatsOf(dataset: DatasetSummary): Partial<Record<ResultFormat, string>> {
  if (!holdsRuns(dataset)) return { ...RESULT_FORMATS, text: t('data.text') };
  return {
    ...(dataset.files > 0 && { tar: t('data.writtenFiles') }),
    ...RESULT_FORMATS,
    text: t('runs.output'),
  };
}

function usualFormat(dataset: DatasetSummary): ResultFormat {
  if (holdsRuns(dataset)) return dataset.files > 0 ? 'tar' : 'csv';
  return dataset.isTable ? 'csv' : 'text';
}

/** The browser streams a download to disk, so its size does not matter. The node names the file. */
function download({ id, job, files }: DatasetSummary, format: ResultFormat, compression?: Compression): Link {
  return {
    href: downloadUrl({
      dataset: id,
      as: job ? format : files === 1 ? 'text' : 'tar',
      compression,
      named: true,
    }),
    download: '',
  };
}

/** Not every result fits a workbook. */
async function saveWorkbook(link: Link): Promise<void> {
  await requireDownloadable(link.href);
  Object.assign(document.createElement('a'), link).click();
}

export const usualDownload = (dataset: DatasetSummary): Link => download(dataset, usualFormat(dataset));

export function RenameDataset({ dataset, label }: { dataset: DatasetSummary; label?: string }): ReactNode {
  if (!canChange(dataset)) return null;
  return (
    <RenameIcon
      label={label}
      name={dataset.title}
      rename={(name) => call('rename', { dataset: dataset.id, name })}
    />
  );
}

export function DownloadIcon({ dataset }: { dataset: DatasetSummary }): ReactNode {
  const label = t('data.downloadNamed', { name: dataset.title });
  return (
    <a className="button quiet icon-only" aria-label={label} title={label} {...usualDownload(dataset)}>
      <Download />
    </a>
  );
}

export function SaveAs({ dataset }: { dataset: DatasetSummary }): ReactNode {
  const [format, setFormat] = useState(usualFormat(dataset));
  const [compression, setCompression] = useState<Compression>();
  const link = download(dataset, format, compression);
  return (
    <div className="joined">
      {dataset.job && (
        <select
          aria-label={t('data.saveFormat')}
          value={format}
          onChange={({ target }) => setFormat(target.value as ResultFormat)}
        >
          {Object.entries(formatsOf(dataset)).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
      <select
        aria-label={t('data.compression')}
        value={compression ?? ''}
        onChange={({ target }) => setCompression((target.value || undefined) as Compression)}
      >
        <option value="">{t('data.uncompressed')}</option>
        <option value="gz">.gz</option>
        <option value="zst">.zst</option>
      </select>
      {format === 'xlsx' ? (
        <Button look="primary" icon={Download} act={() => saveWorkbook(link)}>
          {t('data.save')}
        </Button>
      ) : (
        <a className="button primary" {...link}>
          <Download />
          {t('data.save')}
        </a>
      )}
    </div>
  );
}

export function UseAsInput({ dataset }: { dataset: DatasetSummary }): ReactNode {
  return (
    <Button icon={ArrowRight} act={() => startFrom(dataset)}>
      {t('data.useAsInput')}
    </Button>
  );
}

const NAMES_SHOWN_MAX = 5;

export function DeleteSeveral({ datasets }: { datasets: DatasetSummary[] }): ReactNode {
  const count = datasets.length;
  const names = datasets.slice(0, NAMES_SHOWN_MAX).map(ownedTitle);
  if (count > names.length) names.push(t('data.others', { count: count - names.length }));
  return (
    <ConfirmButton
      icon={Trash2}
      question={t('data.deleteSeveralQuestion', { count })}
      consequence={t('data.deleteText', { contents: formatList(names) })}
      answer={t('data.delete')}
      act={async () => {
        for (const { id } of datasets) await call('remove', { dataset: id });
      }}
    >
      {t('data.deleteSeveral', { count })}
    </ConfirmButton>
  );
}

export function DeleteIcon({ dataset }: { dataset: DatasetSummary }): ReactNode {
  if (!canChange(dataset)) return null;
  return (
    <ConfirmButton
      look="quiet"
      icon={Trash2}
      aria-label={t('data.deleteNamed', { name: dataset.title })}
      question={t('data.deleteQuestion', { name: ownedTitle(dataset) })}
      consequence={t('data.deleteText', { contents: describeDataset(dataset) })}
      answer={t('data.delete')}
      act={() => call('remove', { dataset: dataset.id })}
    />
  );
}
