// The Data pages: the list of datasets, and one dataset's rows, chart and copies.
// A job's result is shown with the same components.
import { Database, LayoutGrid } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DatasetSummary } from '../../core/api/contract/calls.ts';
import { useLive } from '../api/live.ts';
import { formatBytes, formatDate, formatNumber } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { showCopies } from '../map/tiles/selection.ts';
import { Button } from '../parts/controls.tsx';
import { Answered, Badge, Empty } from '../parts/display.tsx';
import { ListPage, newestFirst } from '../parts/list-page.tsx';
import { canChange, ownedTitle, sharingText } from '../people/ownership.ts';
import { ShareButton } from '../people/share.tsx';
import { PickButtons } from '../workbench/files/drop-anywhere.tsx';
import { AddFiles } from './add-files.tsx';
import { DeleteIcon, DeleteSeveral, DownloadIcon, RenameDataset } from './dataset-actions.tsx';
import { DatasetView } from './dataset-view.tsx';
import { describeDataset } from './describe.ts';
import { fewestCopies, Health, useCopies } from './health.tsx';

function DatasetRow({ dataset, checkbox }: { dataset: DatasetSummary; checkbox: ReactNode }): ReactNode {
  const { data, error } = useCopies(dataset.id);
  const madeBy = useLive(({ jobs }) => jobs.find(({ id }) => id === dataset.job)?.name);
  return (
    <tr>
      {checkbox}
      <td>
        <Link href={`/data/${dataset.id}`}>{dataset.title}</Link>
        <small>
          {madeBy
            ? t('data.resultOf', { name: madeBy })
            : `${t(`format.${dataset.reading.verbatim ? 'files' : dataset.reading.format}`)} · ${t('count.files', { count: dataset.files })}`}
        </small>
      </td>
      <td className="numeric">{formatBytes(dataset.bytes)}</td>
      <td className="numeric">{formatNumber(dataset.records)}</td>
      <td className="numeric">{data?.chunks.length ? fewestCopies(data) : '–'}</td>
      <td>
        {data ? (
          <Health dataset={data} />
        ) : (
          <Badge tone={error ? 'plain' : 'busy'}>{t(error ? 'health.unknown' : 'health.checking')}</Badge>
        )}
      </td>
      <td className="owner">
        {dataset.owner.name}
        <small className="clip" title={sharingText(dataset)}>
          {sharingText(dataset)}
        </small>
      </td>
      <td>{formatDate(dataset.at)}</td>
      <td className="actions">
        <Button
          look="quiet"
          icon={LayoutGrid}
          aria-label={t('data.showNamed', { name: dataset.title })}
          act={() => showCopies(dataset.id)}
        />
        <DownloadIcon dataset={dataset} />
        <ShareButton dataset={dataset} iconOnly />
        <RenameDataset dataset={dataset} />
        <DeleteIcon dataset={dataset} />
      </td>
    </tr>
  );
}

export function DataPage(): ReactNode {
  const datasets = useLive((live) => live.datasets);
  return (
    <ListPage
      title={t('nav.data')}
      tools={<PickButtons />}
      items={datasets}
      order={newestFirst}
      textOf={({ name, title, owner }) => `${name} ${title} ${owner.name}`}
      headings={(['name', 'size', 'records', 'copies', 'health', 'owner', 'added', 'actions'] as const).map(
        (column) => t(`data.${column}`),
      )}
      numeric={[t('data.size'), t('data.records'), t('data.copies')]}
      picking={{
        idOf: (dataset) => (canChange(dataset) ? dataset.id : undefined),
        nameOf: ownedTitle,
        actions: (picked) => <DeleteSeveral datasets={picked} />,
      }}
      empty={
        <Empty icon={Database} title={t('data.noneTitle')} text={t('data.noneText')}>
          <PickButtons />
        </Empty>
      }
    >
      {(dataset, checkbox) => <DatasetRow key={dataset.id} {...{ dataset, checkbox }} />}
    </ListPage>
  );
}

export function DatasetPage({ id }: { id: string }): ReactNode {
  const copies = useCopies(id);
  // The live list shows a rename at once.
  const listed = useLive(({ datasets }) => datasets.find((other) => other.id === id));
  return (
    <div className="page fills">
      <Answered to={copies}>
        {(dataset) => (
          <>
            <header className="row">
              <div className="grow">
                <div className="row">
                  <h1 className="clip">{(listed ?? dataset).title}</h1>
                  <RenameDataset dataset={listed ?? dataset} />
                  <Health dataset={dataset} />
                </div>
                <p className="muted">
                  {[
                    `@${(listed ?? dataset).fullName}`,
                    sharingText(listed ?? dataset),
                    describeDataset(listed ?? dataset),
                    t('count.chunks', { count: (listed ?? dataset).chunkCount }),
                    formatDate(dataset.at),
                  ].join(' · ')}
                </p>
              </div>
              {listed && <ShareButton dataset={listed} />}
              {listed?.mine && !listed.job && <AddFiles dataset={listed} />}
              {dataset.job && !dataset.isJobForgotten && (
                <Link className="button" href={`/jobs/${dataset.job}`}>
                  {t('map.openJob')}
                </Link>
              )}
              <Button icon={LayoutGrid} act={() => showCopies(id)}>
                {t('data.show')}
              </Button>
            </header>
            <DatasetView id={id} />
          </>
        )}
      </Answered>
    </div>
  );
}
