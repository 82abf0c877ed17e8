import type { AttemptRecord } from '../../../core/scheduler/types.ts';
import { formatDuration } from '../../i18n/format.ts';

import { stripes, taskMarks, type Box, type Pen } from '../../parts/canvas.ts';
import type { Size } from '../../parts/hooks.ts';
import type { Palette } from '../../preferences.ts';
import type { Lanes, LaneAttempt } from './lanes.ts';

/** The part of the timeline that is in sight. Names are left of `left`, and the axis is above `top`. */
export interface Viewport extends Size {
  left: number;
  top: number;
  scrollX: number;
  scrollY: number;
  laneHeight: number;
  pixelsPerMs: number;
}

const TICK_PIXELS_MIN = 90;
const TICKS_MS = [
  1,
  2,
  5,
  10,
  20,
  50,
  100,
  200,
  500,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600].map((seconds) => seconds * 1000),
];

export function boxOf(view: Viewport, { attempt, lane }: LaneAttempt, endMs: number): Box {
  const x = Math.round(view.left - view.scrollX + attempt.startMs * view.pixelsPerMs);
  const right = Math.round(view.left - view.scrollX + (attempt.endMs ?? endMs) * view.pixelsPerMs);
  const inset = view.laneHeight > 10 ? 2 : 1;
  return {
    x,
    y: view.top - view.scrollY + lane * view.laneHeight + inset,
    width: Math.max(1, right - x - 1),
    height: view.laneHeight - inset,
  };
}

/** Draws only the lanes in sight, so that a frame costs the same for 200 PCs as for 20. */
export function drawTimeline(
  pen: Pen,
  palette: Palette,
  view: Viewport,
  arranged: Lanes,
  picked: LaneAttempt | null,
): void {
  const first = Math.floor(view.scrollY / view.laneHeight);
  const end = Math.min(
    arranged.lanes.length,
    Math.ceil((view.scrollY + view.height - view.top) / view.laneHeight),
  );
  pen.font = `500 ${palette.rem * 0.8}px ${palette.font}`;
  drawAxis(pen, palette, view);
  pen.beginPath();
  pen.rect(0, view.top, view.width, view.height);
  pen.clip();
  drawNames(
    pen,
    palette,
    view,
    arranged.pcs.filter((pc) => pc.first < end && pc.first + pc.count > first),
  );
  pen.beginPath();
  pen.rect(view.left, view.top, view.width, view.height);
  pen.clip();

  const brush = {
    pen,
    palette,
    backupStripes: stripes(pen, palette.surface),
  };
  pen.font = `600 ${Math.min(palette.rem * 0.75, view.laneHeight - 4)}px ${palette.font}`;
  pen.textAlign = 'center';
  for (let lane = first; lane < end; lane++) {
    for (const attempt of arranged.lanes[lane]!.attempts) {
      const box = boxOf(view, { attempt, lane }, arranged.endMs);
      if (box.x < view.width && box.x + box.width > view.left) drawAttempt(brush, attempt, box);
    }
  }
  pen.strokeStyle = pen.fillStyle = palette.text;
  for (const { original, backup } of arranged.pairs) {
    // Skip the line when both lanes are out of sight.
    if ([original, backup].every(({ lane }) => lane < first || lane >= end)) continue;
    drawPairing(pen, boxOf(view, original, arranged.endMs), boxOf(view, backup, arranged.endMs));
  }
  if (!picked) return;
  const { x, y, width, height } = boxOf(view, picked, arranged.endMs);
  pen.lineWidth = 2;
  pen.strokeRect(x - 1, y - 1, width + 2, height + 2);
}

function drawAxis(pen: Pen, palette: Palette, view: Viewport): void {
  const leastMs = TICK_PIXELS_MIN / view.pixelsPerMs;
  const stepMs = TICKS_MS.find((ms) => ms >= leastMs) ?? Math.ceil(leastMs / 3_600_000) * 3_600_000;
  for (let atMs = Math.ceil(view.scrollX / view.pixelsPerMs / stepMs) * stepMs; ; atMs += stepMs) {
    const x = Math.round(view.left - view.scrollX + atMs * view.pixelsPerMs);
    if (x > view.width) return;
    pen.fillStyle = palette.line;
    pen.fillRect(x, 2, 1, view.height);
    pen.fillStyle = palette.muted;
    const label = atMs === 0 ? '0' : formatDuration(atMs);
    if (x + 4 + pen.measureText(label).width < view.width) pen.fillText(label, x + 4, view.top / 2);
  }
}

function drawNames(pen: Pen, palette: Palette, view: Viewport, pcs: Lanes['pcs']): void {
  for (const { name, first, count } of pcs) {
    const y = view.top - view.scrollY + first * view.laneHeight;
    pen.fillStyle = palette.line;
    pen.fillRect(0, y, view.width, 1);
    pen.fillStyle = palette.text;
    pen.fillText(
      name.length > 16 ? `${name.slice(0, 7)}…${name.slice(-8)}` : name,
      0,
      y + (count * view.laneHeight) / 2 + 1,
      view.left - 6,
    );
  }
}

interface Brush {
  pen: Pen;
  palette: Palette;
  backupStripes: CanvasPattern;
}

/** Work that counts is filled. Work that was thrown away is an outline, crossed out if it was lost or failed. */
function drawAttempt(
  { pen, palette, backupStripes }: Brush,
  attempt: AttemptRecord,
  { x, y, width, height }: Box,
): void {
  const colour = palette[attempt.kind === 'reduce' ? 'reduce' : 'map'];
  if (attempt.state === 'committed' || attempt.state === 'running') {
    pen.fillStyle = colour;
    pen.fillRect(x, y, width, height);
    if (attempt.backupOf) {
      pen.fillStyle = backupStripes;
      pen.fillRect(x, y, width, height);
    } else if (height >= 11 && width >= 16) {
      const [short, long] = taskMarks(attempt);
      pen.fillStyle = palette['on-phase'];
      pen.fillText(width > 48 ? long : short, x + width / 2, y + height / 2 + 0.5);
    }
    return;
  }
  const ruined = attempt.state === 'lost' || attempt.state === 'failed';
  pen.strokeStyle = ruined ? palette.bad : colour;
  pen.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
  if (!ruined) return;
  const reach = Math.min(width, height) * 0.3;
  pen.beginPath();
  for (const side of [reach, -reach]) {
    pen.moveTo(x + width / 2 - reach, y + height / 2 - side);
    pen.lineTo(x + width / 2 + reach, y + height / 2 + side);
  }
  pen.stroke();
}

/** A line from the moment in the original at which its backup began. */
function drawPairing(pen: Pen, original: Box, backup: Box): void {
  const [fromY, toY] = [original.y + original.height / 2, backup.y + backup.height / 2];
  pen.fillRect(backup.x, Math.min(fromY, toY), 1, Math.abs(toY - fromY));
  for (const y of [fromY, toY]) pen.fillRect(backup.x - 2, y - 2.5, 5, 5);
}
