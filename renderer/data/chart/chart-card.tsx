// A chart of two columns of a table. axes.ts chooses the first one to show, and plot.tsx draws lines and scatters.
import { lazy, Suspense, useState, type ReactNode } from 'react';
import type { Chart } from '../../../core/api/contract/calls.ts';
import { useScan } from '../../api/client.ts';
import { formatNumber } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Segments, SelectField, type Choices } from '../../parts/controls.tsx';
import { Answered, BarChart, Card, columnTitle, Loading } from '../../parts/display.tsx';
import type { SchemaColumn } from '../schema.ts';
import { axesFor, numericColumns, type Axes } from './axes.ts';

const Plot = lazy(() => import('./plot.tsx'));

const KINDS = ['bar', 'line', 'scatter'] as const;

function Bars({ chart: { points, total }, label }: { chart: Chart; label: string }): ReactNode {
  return (
    <>
      <div className="bars" role="group" aria-label={label} tabIndex={0}>
        <BarChart bars={points.map(({ label: name, y }) => ({ name, value: y, text: formatNumber(y) }))} />
      </div>
      {total > points.length && <small>{t('chart.largest', { count: points.length, total })}</small>}
    </>
  );
}

function Drawing({ dataset, axes, label }: { dataset: string; axes: Axes; label: string }): ReactNode {
  return (
    <Answered to={useScan('chart', { dataset, ...axes })}>
      {(chart) => {
        if (chart.points.length === 0) return <p className="nothing">{t('chart.none')}</p>;
        if (axes.kind === 'bar') return <Bars {...{ chart, label }} />;
        return (
          <Suspense fallback={<Loading />}>
            <Plot {...{ chart, label }} joined={axes.kind === 'line'} />
          </Suspense>
        );
      }}
    </Answered>
  );
}

interface Props {
  dataset: string;
  columns: SchemaColumn[];
  usual: Axes;
}

export function ChartCard({ dataset, columns, usual }: Props): ReactNode {
  const [axes, setAxes] = useState(usual);
  const { kind, x, y } = axes;
  const names = columns.map(({ name }) => name);
  const titleOf = (name: string): string => columnTitle(names, names.indexOf(name));
  const choicesOf = (some: { name: string }[]): Choices<string> =>
    some.map(({ name }) => [name, titleOf(name)]);
  const tools = (
    <Segments
      label={t('chart.kind')}
      value={kind}
      choices={KINDS.map((each) => [each, t(`chart.${each}`)])}
      onChange={(next) => setAxes(axesFor(columns, next, y))}
    />
  );
  return (
    <Card title={t('chart.title')} className={`chart ${kind}-kind`} tools={tools}>
      <div className="row">
        <SelectField
          label={t(kind === 'bar' ? 'chart.label' : 'chart.x')}
          value={x}
          choices={choicesOf(columns)}
          onChange={(name) => setAxes({ ...axes, x: name })}
        />
        <SelectField
          label={t(kind === 'bar' ? 'chart.value' : 'chart.y')}
          value={y}
          choices={choicesOf(numericColumns(columns))}
          onChange={(name) => setAxes({ ...axes, y: name })}
        />
      </div>
      <Drawing
        key={JSON.stringify(axes)}
        {...{ dataset, axes }}
        label={t('chart.summary', { x: titleOf(x), y: titleOf(y) })}
      />
    </Card>
  );
}
