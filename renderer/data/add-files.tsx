import { FilePlus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-hash-location';
import type { DatasetSummary } from '../../core/api/contract/calls.ts';
import { store, totalBytesOf, type PickedFile } from '../api/upload.ts';
import { formatBytes } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { useDrops } from '../parts/drop-target.ts';
import { attempt, showToast } from '../parts/toasts.ts';
import { askForFiles, asDataset } from '../workbench/files/picked-files.ts';
import { takeFiles } from '../workbench/files/take-files.ts';
import { describeDataset } from './describe.ts';

async function add(
  { id, name }: DatasetSummary,
  picked: PickedFile[],
  existing: 'append' | 'replace',
): Promise<void> {
  const { dataset } = await store(asDataset(picked).files, { name, reading: {}, existing });
  showToast(t(existing === 'append' ? 'data.appended' : 'data.replaced', { name }));
  if (location.hash === `#/data/${id}`) navigate(`/data/${dataset}`, { replace: true });
}

/** On a dataset's page, files that are dropped or picked are appended to it or replace it. */
export function AddFiles({ dataset }: { dataset: DatasetSummary }): ReactNode {
  const [files, setFiles] = useState<PickedFile[]>([]);
  const { name } = dataset;
  useDrops({ title: t('data.dropOn', { name }), take: setFiles });
  return (
    <>
      <Button icon={FilePlus} act={() => askForFiles('files').then(setFiles)}>
        {t('data.addFiles')}
      </Button>
      {files.length > 0 && (
        <Dialog
          title={t('data.addQuestion', {
            name,
            files: t('count.files', { count: files.length }),
            size: formatBytes(totalBytesOf(files)),
          })}
          onClose={() => setFiles([])}
        >
          {(close) => {
            // The upload's progress is on every page, so the dialog need not wait for it.
            const closing = (work: () => Promise<unknown>) => (): void => {
              close();
              void attempt(work);
            };
            return (
              <>
                <p>{t('data.appendText')}</p>
                <p>{t('data.replaceText', { contents: describeDataset(dataset) })}</p>
                <div className="row end">
                  <Button act={close}>{t('common.cancel')}</Button>
                  <Button act={closing(async () => takeFiles(files))}>{t('data.newJobInstead')}</Button>
                  <Button look="danger" act={closing(() => add(dataset, files, 'replace'))}>
                    {t('data.replace')}
                  </Button>
                  <Button look="primary" act={closing(() => add(dataset, files, 'append'))}>
                    {t('data.append')}
                  </Button>
                </div>
              </>
            );
          }}
        </Dialog>
      )}
    </>
  );
}
