import type UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { Palette } from '../preferences.ts';

export function axisStyle({ muted, line, rem, font }: Palette): UPlot.Axis {
  return {
    stroke: muted,
    font: `${rem * 0.78}px ${font}`,
    grid: { stroke: line, width: 1 },
    ticks: { show: false },
  };
}
