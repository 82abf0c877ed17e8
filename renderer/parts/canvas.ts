import type { AttemptRecord } from '../../core/scheduler/types.ts';
import type { Size } from './hooks.ts';

export type Pen = CanvasRenderingContext2D;

export interface Box extends Size {
  x: number;
  y: number;
}

/** Clears a canvas, and returns a context that draws in CSS pixels at the screen's resolution. */
export function freshPen(canvas: HTMLCanvasElement, { width, height }: Size): Pen {
  const pixelsWide = Math.round(width * devicePixelRatio);
  const pixelsHigh = Math.round(height * devicePixelRatio);
  if (canvas.width !== pixelsWide) canvas.width = pixelsWide;
  if (canvas.height !== pixelsHigh) canvas.height = pixelsHigh;
  const pen = canvas.getContext('2d')!;
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  return pen;
}

/** Diagonal lines, which mark a backup attempt whatever its colour. */
export function stripes(pen: Pen, colour: string): CanvasPattern {
  const tile = new OffscreenCanvas(8, 8);
  const tilePen = tile.getContext('2d')!;
  tilePen.strokeStyle = colour;
  tilePen.lineWidth = 1.5;
  tilePen.stroke(new Path2D('M-2 2l4-4M0 8l8-8M6 10l4-4'));
  return pen.createPattern(tile, 'repeat')!;
}

/** Letters that tell the phases apart without colour. A sample task counts as a map task. */
export const PHASE_LETTERS = { sample: 'M', map: 'M', shuffle: 'S', reduce: 'R' };

/** What is written on a task where there is little room, and where there is more. */
export function taskMarks({
  kind,
  stage,
  task,
}: Pick<AttemptRecord, 'kind' | 'stage' | 'task'>): [short: string, long: string] {
  if (stage === undefined) return [PHASE_LETTERS[kind], `${PHASE_LETTERS[kind]} ${task}`];
  return [String(stage + 1), `${stage + 1} · ${task}`];
}
