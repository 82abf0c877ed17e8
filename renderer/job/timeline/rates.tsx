import { useEffect, useMemo, useRef, type ReactNode } from 'react';
import UPlot from 'uplot';
import type { JobDetail } from '../../../core/scheduler/types.ts';
import { formatBytes, formatDuration, formatRate } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Card } from '../../parts/display.tsx';
import { useSize } from '../../parts/hooks.ts';
import { axisStyle } from '../../parts/plot-style.ts';
import { usePalette } from '../../preferences.ts';
import { ratesOf, type RateKind } from './rate-points.ts';

const COLOURS = { input: 'map', shuffle: 'shuffle', output: 'reduce' } as const;

function Curve({ flow, samples }: { flow: RateKind; samples: JobDetail['rates'] }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot>(null);
  const size = useSize(parent);
  const palette = usePalette();
  const points = useMemo(() => ratesOf(samples, flow), [samples, flow]);
  useEffect(() => {
    const colour = palette[COLOURS[flow]];
    const axis = axisStyle(palette);
    const options: UPlot.Options = {
      ...size,
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false }, y: { range: (_plot, _least, most) => [0, (most || 1000) * 1.1] } },
      axes: [
        {
          ...axis,
          size: palette.rem * 1.8,
          space: palette.rem * 6,
          values: (_plot, ticks) => ticks.map((ms) => (ms ? formatDuration(ms) : '0')),
        },
        {
          ...axis,
          size: palette.rem * 5,
          values: (_plot, ticks) => ticks.map((rate) => (rate ? formatRate(rate) : '0')),
        },
      ],
      series: [
        {},
        {
          stroke: colour,
          fill: `color-mix(in srgb, ${colour} 18%, transparent)`,
          width: 2,
          points: { show: false },
        },
      ],
    };
    plot.current = new UPlot(options, points, parent.current!);
    return () => plot.current!.destroy();
  }, [flow, size, palette]);
  useEffect(() => plot.current!.setData(points), [points]);
  const summary = t('rates.summary', {
    total: formatBytes(samples.at(-1)?.[flow] ?? 0),
    peak: formatRate(Math.max(...points[1])),
  });
  return (
    <Card title={t(`rates.${flow}`)} tools={<small className="grow clip right">{summary}</small>}>
      <div ref={parent} className="curve" role="img" aria-label={summary} />
    </Card>
  );
}

/** The three curves of the MapReduce paper's figure 3. */
export default function Rates({ samples }: { samples: JobDetail['rates'] }): ReactNode {
  return (
    <div className="thirds">
      {(['input', 'shuffle', 'output'] as const).map((flow) => (
        <Curve key={flow} flow={flow} samples={samples} />
      ))}
    </div>
  );
}
