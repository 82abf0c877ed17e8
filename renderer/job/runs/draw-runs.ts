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

/** One cell of `size` pixels, in the corner of a square of `step`. */
function cellImage(state: RunState, size: number, step: number, palette: Palette): OffscreenCanvas {
  const pixels = Math.round(step * devicePixelRatio);
  const image = new OffscreenCanvas(pixels, pixels);
  const pen = image.getContext('2d')!;
  const isSmall = size < MARKED_SIZE_MIN;
  const fill = { succeeded: palette.good, failed: palette.bad, running: palette.map, waiting: palette.track };
  pen.scale((pixels * size) / step, (pixels * size) / step);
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

function patternOf(pen: Pen, image: OffscreenCanvas, step: number): CanvasPattern {
  const pattern = pen.createPattern(image, 'repeat')!;
  pattern.setTransform(new DOMMatrix().scale(step / image.width));
  return pattern;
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
  const patterns = new Map<RunState, CanvasPattern>();
  // Like cells in a row are filled at once, which is many times faster than drawing each.
  for (let from = start, to = from; from < end; from = to) {
    const state = stateAt(states, from);
    const rowEnd = Math.min(end, from - (from % columns) + columns);
    while (to < rowEnd && states[to] === states[from]) to++;
    if (!patterns.has(state))
      patterns.set(state, patternOf(pen, cellImage(state, size, step, palette), step));
    pen.fillStyle = patterns.get(state)!;
    pen.fillRect(...cornerOf(layout, from), (to - from) * step, step);
  }
  if (size < FAILED_SIZE_MIN) {
    const image = cellImage('failed', FAILED_SIZE_MIN, FAILED_SIZE_MIN, palette);
    const overhang = Math.floor((FAILED_SIZE_MIN - size) / 2);
    for (let index = start; index < end; index++) {
      if (stateAt(states, index) !== 'failed') continue;
      const [left, upper] = cornerOf(layout, index);
      pen.drawImage(image, left - overhang, upper - overhang, FAILED_SIZE_MIN, FAILED_SIZE_MIN);
    }
  }
  const reach = size < FAILED_SIZE_MIN ? 3 : 2;
  const [x, y] = cornerOf(layout, selected);
  pen.strokeStyle = palette.text;
  pen.lineWidth = 2;
  pen.roundRect(x - reach, y - reach, size + 2 * reach, size + 2 * reach, size * 0.16 + reach);
  pen.stroke();
}
