import { ChartColumn } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { DatasetSummary } from '../../core/api/contract/calls.ts';
import { useCall } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Loading } from '../parts/display.tsx';
import { useDebounced } from '../parts/hooks.ts';
import { sharingText } from '../people/ownership.ts';
import { ShareButton } from '../people/share.tsx';
import { usualAxes } from './chart/axes.ts';
import { ChartCard } from './chart/chart-card.tsx';
import { RenameDataset, SaveAs, UseAsInput } from './dataset-actions.tsx';
import { RowBrowser } from './row-browser.tsx';
import { hasColumns } from './schema.ts';
import { SearchBox } from './search-box.tsx';

const TYPING_MS = 250;

function Contents({ dataset, showsName }: { dataset: DatasetSummary; showsName?: boolean }): ReactNode {
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed, TYPING_MS);
  const isTable = hasColumns(dataset) && dataset.records > 0;
  const columns = useCall('schema', isTable ? { dataset: dataset.id } : null).data?.columns;
  // Line numbers in search results are not worth charting.
  const usual = columns && columns.map(({ name }) => name).join() !== 'file,line,text' && usualAxes(columns);
  // A chart reads every row, so a stored table's waits to be asked for.
  const [charted, setCharted] = useState(Boolean(dataset.job));
  return (
    <div className="dataset-view">
      <div className="card">
        {showsName && (
          <header className="row result-name">
            <h2 className="clip">{dataset.title}</h2>
            <RenameDataset dataset={dataset} label={t('rename.result')} />
            <span className="grow muted clip right">{sharingText(dataset)}</span>
            <ShareButton dataset={dataset} />
          </header>
        )}
        <div className="row">
          <SearchBox label={t('rows.search')} value={typed} onChange={setTyped} />
          {usual && (
            <Button
              icon={ChartColumn}
              aria-label={t('chart.show')}
              aria-pressed={charted}
              act={() => setCharted(!charted)}
            />
          )}
          <UseAsInput dataset={dataset} />
          <SaveAs dataset={dataset} />
        </div>
        <RowBrowser dataset={dataset.id} total={dataset.records} schema={columns} search={search} />
      </div>
      {usual && charted && <ChartCard dataset={dataset.id} {...{ columns, usual }} />}
    </div>
  );
}

/** A job's result, or a stored dataset. */
export function DatasetView({ id, showsName }: { id: string; showsName?: boolean }): ReactNode {
  const dataset = useLive(({ datasets }) => datasets.find((other) => other.id === id));
  return dataset ? (
    <Contents key={`${id} ${dataset.chunkCount}`} dataset={dataset} showsName={showsName} />
  ) : (
    <Loading />
  );
}
