import type { Pen } from '../../parts/canvas.ts';
import type { Palette } from '../../preferences.ts';
import { cornerOf, type GridLayout } from './grid-layout.ts';
import { stateAt, type RunState } from './run-states.ts';

const MARKED_SIZE_MIN = 12;
/** A failed cell is never drawn smaller, so that its cross shows. It then lies over its neighbours. */
export const FAILED_SIZE_MIN = 7;

/** In a square of 1 by 1. Each state has its own mark and weight, so that none depends on its colour. */
const MARKS: Partial<Record<RunState, string>> = {
  succeeded: 'M.3 .52l.14 .14l.27-.3',
  failed: 'M.32 .32l.36 .36m0-.36l-.36 .36',
  running: 'M.5 .3a.2 .2 0 1 1-.2 .2',
};

/** One cell, drawn once and then copied, which is many times faster than drawing each. */
function cellImage(state: RunState, size: number, palette: Palette): OffscreenCanvas {
  const pixels = Math.max(1, Math.round(size * devicePixelRatio));
  const image = new OffscreenCanvas(pixels, pixels);
  const pen = image.getContext('2d')!;
  const isSmall = size < MARKED_SIZE_MIN;
  const fill = { succeeded: palette.good, failed: palette.bad, running: palette.map, waiting: palette.track };
  pen.scale(pixels, pixels);
  pen.fillStyle = fill[state];
  pen.globalAlpha = state !== 'succeeded' ? 1 : isSmall ? 0.45 : 0.22;
  pen.roundRect(0, 0, 1, 1, state === 'running' ? 0.5 : 0.16);
  pen.fill();
  if (state === 'waiting' || (isSmall && state !== 'failed')) return image;
  pen.globalAlpha = 1;
  pen.strokeStyle = state === 'succeeded' ? palette.good : palette['on-phase'];
  pen.lineWidth = Math.max(0.07, 1 / size);
  pen.lineCap = pen.lineJoin = 'round';
  pen.stroke(new Path2D(MARKS[state]));
  return image;
}

export interface Sight {
  layout: GridLayout;
  /** The part of the grid that is in sight. */
  top: number;
  height: number;
  selected: number;
}

/** The pen's origin is the grid's top left corner. */
export function drawRuns(
  pen: Pen,
  states: string,
  { layout, top, height, selected }: Sight,
  palette: Palette,
): void {
  const { columns, step, count } = layout;
  const gap = Math.max(1, Math.round(step / 8));
  const size = step - gap;
  const start = Math.max(0, Math.floor(top / step)) * columns;
  const end = Math.min(count, Math.ceil((top + height) / step) * columns);
  for (const state of ['waiting', 'succeeded', 'running', 'failed'] as const) {
    const drawn = state === 'failed' ? Math.max(size, FAILED_SIZE_MIN) : size;
    const image = cellImage(state, drawn, palette);
    const overhang = Math.floor((drawn - size) / 2);
    for (let index = start; index < end; index++) {
      if (stateAt(states, index) !== state) continue;
      const [left, upper] = cornerOf(layout, index);
      pen.drawImage(image, left - overhang, upper - overhang, drawn, drawn);
    }
  }
  const reach = size < FAILED_SIZE_MIN ? 3 : 2;
  const [x, y] = cornerOf(layout, selected);
  pen.strokeStyle = palette.text;
  pen.lineWidth = 2;
  pen.roundRect(x - reach, y - reach, size + 2 * reach, size + 2 * reach, size * 0.16 + reach);
  pen.stroke();
}
