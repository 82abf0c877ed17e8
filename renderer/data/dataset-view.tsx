import { useState, type ReactNode } from 'react';
import type { DatasetSummary } from '../../core/api/calls.ts';
import { useCall } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { formatNumber } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Answered, BarChart, Card, Loading } from '../parts/display.tsx';
import { useSettled } from '../parts/hooks.ts';
import { SaveAs, UseAsInput } from './dataset-actions.tsx';
import { RowBrowser } from './row-browser.tsx';

const BARS = 15;
const TYPING_MS = 250;

/** Finding the largest values reads the whole result, so it is done only where the first values are numbers. */
function Largest({ dataset }: { dataset: string }): ReactNode {
  const first = useCall('rows', { dataset, start: 0, count: 20 }).data;
  const numeric = first?.rows.some(([, value]) => value && Number.isFinite(Number(value)));
  const largest = useCall('largest', numeric ? { dataset, count: BARS } : null, { revalidateIfStale: false });
  if (!numeric || largest.data?.length === 0) return null;
  return (
    <Card title={t('data.largest')} className="largest">
      <Answered to={largest}>
        {(pairs) => (
          <BarChart bars={pairs.map(({ key, value }) => ({ name: key, value, text: formatNumber(value) }))} />
        )}
      </Answered>
    </Card>
  );
}

function Contents({ dataset }: { dataset: DatasetSummary }): ReactNode {
  const [typed, setTyped] = useState('');
  const search = useSettled(typed, TYPING_MS);
  return (
    <div className="dataset-view">
      <div className="card">
        <div className="row">
          <input
            className="grow"
            type="search"
            maxLength={1000}
            aria-label={t('rows.search')}
            placeholder={t('rows.search')}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          <UseAsInput dataset={dataset} />
          <SaveAs dataset={dataset} />
        </div>
        <RowBrowser dataset={dataset.id} total={dataset.records} search={search} />
      </div>
      {dataset.job && dataset.records > 0 && <Largest dataset={dataset.id} />}
    </div>
  );
}

/** A job's result, or a stored dataset. */
export function DatasetView({ id }: { id: string }): ReactNode {
  const dataset = useLive(({ datasets }) => datasets.find((other) => other.id === id));
  return dataset ? <Contents key={id} dataset={dataset} /> : <Loading />;
}
