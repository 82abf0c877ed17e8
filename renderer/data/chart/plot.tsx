import { useEffect, useRef, useState, type ReactNode } from 'react';
import UPlot from 'uplot';
import type { Chart } from '../../../core/api/contract/calls.ts';
import { formatNumber } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { useSize } from '../../parts/hooks.ts';
import { axisStyle } from '../../parts/plot-style.ts';
import { usePalette, type Palette } from '../../preferences.ts';
import { numberTicks, timeTicks } from './ticks.ts';

const MARKED_POINTS_MAX = 60;
const LABEL_CHARS_MAX = 10;
const DAY_MS = 86_400_000;
const WHOLE_STEPS = Array.from(
  { length: 48 },
  (_, index) => [1, 2, 5][index % 3]! * 10 ** Math.floor(index / 3),
);

const shortened = (text = ''): string =>
  text.length > LABEL_CHARS_MAX ? `${text.slice(0, LABEL_CHARS_MAX - 1)}…` : text;

function acrossAxis({ xKind, points }: Chart, { rem }: Palette): UPlot.Axis {
  if (xKind === 'time') {
    const areDays = points.every(({ x }) => x % DAY_MS === 0);
    // Dates get no ticks at hours.
    const filter: UPlot.Axis.Filter = (_plot, ticks) =>
      ticks.map((ms) => (areDays && ms % DAY_MS ? null : ms));
    return { space: rem * 6, filter, values: (_plot, ticks) => timeTicks(ticks) };
  }
  const areWhole = points.every(({ x }) => Number.isInteger(x));
  return {
    space: rem * (xKind === 'text' ? 5.5 : 4),
    ...(areWhole && { incrs: WHOLE_STEPS }),
    values: (_plot, ticks) =>
      xKind === 'text' ? ticks.map((at) => shortened(points[at]?.label)) : numberTicks(ticks),
  };
}

/** The point nearest to the pointer. Many points of a scatter may share an x. */
function nearest(plot: UPlot, { points }: Chart): number {
  const distances = points.map(({ x, y }) =>
    Math.hypot(plot.valToPos(x, 'x') - plot.cursor.left!, plot.valToPos(y, 'y') - plot.cursor.top!),
  );
  return distances.indexOf(Math.min(...distances));
}

function optionsOf(chart: Chart, joined: boolean, palette: Palette): Omit<UPlot.Options, 'width' | 'height'> {
  const { rem, 'accent-text': accent } = palette;
  const isFew = chart.points.length <= MARKED_POINTS_MAX;
  const fill = joined || isFew ? accent : `color-mix(in srgb, ${accent} 55%, transparent)`;
  const step = chart.xKind === 'time' ? DAY_MS : 1;
  return {
    ms: 1,
    // A table's times have no zone, and are given as UTC.
    tzDate: (ms) => UPlot.tzDate(new Date(ms), 'Etc/UTC'),
    legend: { show: false },
    padding: [rem / 2, rem * 2, 0, 0],
    cursor: {
      x: joined,
      y: false,
      drag: { x: false },
      points: { size: 9, fill: palette.text, width: 0 },
      ...(!joined && { dataIdx: (plot) => nearest(plot, chart) }),
    },
    scales: {
      x: {
        time: chart.xKind === 'time',
        range: (_plot, least, most) => {
          const margin = (most - least) * 0.03 || step;
          return [least - margin, most + margin];
        },
      },
    },
    axes: [
      { ...axisStyle(palette), size: rem * 1.8, ...acrossAxis(chart, palette) },
      {
        ...axisStyle(palette),
        size: (_plot, labels) =>
          rem * (1.2 + 0.5 * Math.max(1, ...(labels ?? []).map(({ length }) => length))),
        values: (_plot, ticks) => numberTicks(ticks),
      },
    ],
    series: [
      {},
      {
        stroke: accent,
        width: 2,
        ...(!joined && { paths: () => null }),
        points: { show: !joined || isFew, size: isFew ? 7 : 5, width: 0, fill },
      },
    ],
  };
}

/** `joined` makes it a line, and otherwise it is a scatter. */
export default function Plot({
  chart,
  label,
  joined,
}: {
  chart: Chart;
  label: string;
  joined: boolean;
}): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const size = useSize(parent);
  const palette = usePalette();
  const [pointed, setPointed] = useState<Chart['points'][number]>();
  const { points, total } = chart;
  useEffect(() => {
    const point = ({ cursor }: UPlot): void =>
      setPointed(cursor.left! < 0 ? undefined : points[cursor.idxs?.[1] ?? -1]);
    const options = { ...optionsOf(chart, joined, palette), ...size, hooks: { setCursor: [point] } };
    const plot = new UPlot(options, [points.map(({ x }) => x), points.map(({ y }) => y)], parent.current!);
    return () => plot.destroy();
  }, [chart, joined, size, palette]);
  const count = points.length;
  return (
    <>
      <div ref={parent} className="plot" role="img" aria-label={label} />
      <small className="clip number">
        {pointed
          ? `${pointed.label} · ${formatNumber(pointed.y)}`
          : total > count
            ? t('chart.thinned', { count, total })
            : t('chart.points', { count })}
      </small>
    </>
  );
}
