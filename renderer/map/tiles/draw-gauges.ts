import type { Events, PcSummary, Vitals } from '../../../core/api/contract/calls.ts';
import type { PcActivity } from '../../../core/scheduler/types.ts';
import { t } from '../../i18n/index.ts';
import { PHASE_LETTERS, stripes, taskMarks, type Box, type Pen } from '../../parts/canvas.ts';
import type { Palette } from '../../preferences.ts';
import { activityOf, isRunning, pcState, resumptionOf } from '../pc/pc-state.ts';
import type { Grid } from './places.ts';

export interface PlacedPc {
  pc: PcSummary;
  box: Box;
}

interface GaugeStyle {
  pen: Pen;
  palette: Palette;
  grid: Grid;
  backupStripes: CanvasPattern;
  words: Record<'cpu' | 'disk', string>;
  /** The width of the longer meter label. */
  labelWidth: number;
}

type LiveFigures = Pick<Events, 'activity' | 'vitals'>;

/**
 * Makes a function that draws what changes many times a second on the tiles: slots, and CPU and disk meters.
 * It draws only those that look different from the last time, which among 200 PCs is few.
 */
export function gaugePainter(
  pen: Pen,
  palette: Palette,
  grid: Grid,
  pcs: PlacedPc[],
): (figures: LiveFigures) => void {
  const { unit, compact } = grid;
  const words = { cpu: t('pc.cpu'), disk: t('pc.disk') };
  pen.font = `600 ${Math.max(9, unit * 0.72)}px ${palette.font}`;
  const labelWidth = compact
    ? 0
    : Math.max(pen.measureText(words.cpu).width, pen.measureText(words.disk).width) + unit * 0.3;
  const style = { pen, palette, grid, words, labelWidth, backupStripes: stripes(pen, palette.surface) };
  const gauges = pcs
    .filter(({ pc }) => pc.online)
    .map(({ pc, box }) => ({ pc, ...areasOf(box, grid), slotsLook: '', metersLook: '' }));
  const clear = ({ x, y, width, height }: Box, reach: number): void =>
    pen.clearRect(x - 1, y - reach, width + 2, height + 2 * reach);

  return (figures) => {
    for (const gauge of gauges) {
      const { pc, slots, meters } = gauge;
      const activity = activityOf(figures.activity, pc.id);
      // Where the slots would be, a compact tile has its unusual state, and a larger one when it resumes.
      const state = pcState(pc, activity);
      const shown = compact
        ? ['working', 'ready'].includes(state)
        : isRunning(activity) || !resumptionOf(pc, state);
      const slotsLook = shown ? lookOf(activity, compact) : '';
      if (slotsLook !== gauge.slotsLook) {
        clear(slots, 1);
        if (shown) drawSlots(style, slots, pc.slots, activity);
      }
      const vitals = figures.vitals[pc.id];
      const metersLook = vitals ? `${vitals.cpu.toFixed(2)} ${diskUsed(vitals).toFixed(2)}` : '';
      if (metersLook !== gauge.metersLook) {
        clear({ ...meters, height: 0 }, compact ? 2 : unit * 0.65);
        if (vitals) drawMeters(style, meters, vitals, pc.diskLow);
      }
      Object.assign(gauge, { slotsLook, metersLook });
    }
  };
}

/** The meters' `y` is their middle. */
function areasOf(tile: Box, { unit, compact }: Grid): { slots: Box; meters: Box } {
  const pad = compact ? 4 : unit * 0.7;
  const inner = { x: tile.x + pad, width: tile.width - 2 * pad };
  const metersY = Math.round(tile.y + tile.height - (compact ? 5 : unit * 1.05));
  const slotsY = Math.round(tile.y + unit * (compact ? 1.65 : 3.5));
  return {
    slots: { ...inner, y: slotsY, height: metersY - slotsY - (compact ? 3 : unit * 0.85) },
    meters: { ...inner, y: metersY, height: compact ? 2 : unit * 0.3 },
  };
}

function lookOf(activity: PcActivity | undefined, compact: boolean): string {
  const tasks = activity?.slots.map(
    (slot) =>
      slot &&
      `${slot.kind} ${taskMarks(slot)[0]} ${slot.backup} ${compact || `${slot.task} ${slot.fraction}`}`,
  );
  return `${Boolean(activity?.shuffling)} ${tasks?.join()}`;
}

const diskUsed = ({ diskFreeBytes, diskTotalBytes }: Vitals): number =>
  1 - diskFreeBytes / (diskTotalBytes || 1);

function fillBox(
  { pen, grid }: GaugeStyle,
  style: string | CanvasPattern,
  { x, y, width, height }: Box,
): void {
  pen.fillStyle = style;
  if (grid.compact) return pen.fillRect(Math.round(x), Math.round(y), Math.round(width), Math.round(height));
  pen.beginPath();
  pen.roundRect(x, y, width, height, grid.unit * 0.22);
  pen.fill();
}

function drawSlots(style: GaugeStyle, area: Box, count: number, activity: PcActivity | undefined): void {
  const { palette, grid } = style;
  const gap = grid.compact ? 1 : grid.unit * 0.2;
  // Fetching takes no slot, so it has a narrow cell of its own at the end.
  const shuffleWidth = Math.min(area.width / 6, grid.unit * 1.4);
  const slotsWidth = area.width - shuffleWidth - gap;
  const total = Math.max(count, activity?.slots.length ?? 0);
  const rows = Math.max(1, Math.min(total, Math.floor(Math.sqrt((total * area.height * 1.8) / slotsWidth))));
  const columns = Math.ceil(total / rows);
  const width = (slotsWidth + gap) / columns - gap;
  const height = (area.height + gap) / rows - gap;
  for (let index = 0; index < total; index++) {
    const cell = {
      x: area.x + (index % columns) * (width + gap),
      y: area.y + Math.floor(index / columns) * (height + gap),
      width,
      height,
    };
    const task = activity?.slots[index];
    fillBox(style, task ? palette[task.kind === 'reduce' ? 'reduce' : 'map'] : palette.track, cell);
    if (!task) continue;
    style.pen.globalAlpha = 0.45;
    if (task.backup) fillBox(style, style.backupStripes, cell);
    style.pen.globalAlpha = 1;
    if (!grid.compact && Math.min(width, height) > grid.unit * 1.7) drawProgress(style, cell, task.fraction);
    // Runs count from 1, as in their grid.
    const [short, long] = task.isRun ? ['#', `# ${task.task + 1}`] : taskMarks(task);
    writeIn(style, cell, !grid.compact && width > grid.unit * 2.8 ? long : short);
  }
  const last = { ...area, x: area.x + area.width - shuffleWidth, width: shuffleWidth };
  if (activity?.shuffling) {
    fillBox(style, palette.shuffle, last);
    writeIn(style, last, PHASE_LETTERS.shuffle);
  } else if (!grid.compact) {
    style.pen.strokeStyle = palette.track;
    style.pen.beginPath();
    style.pen.roundRect(last.x + 0.5, last.y + 0.5, last.width - 1, last.height - 1, grid.unit * 0.22);
    style.pen.stroke();
  }
}

function drawProgress({ pen, palette, grid: { unit } }: GaugeStyle, cell: Box, fraction: number): void {
  const [x, y, width] = [cell.x + unit * 0.25, cell.y + cell.height - unit * 0.4, cell.width - unit * 0.5];
  pen.fillStyle = palette['on-phase'];
  pen.globalAlpha = 0.3;
  pen.fillRect(x, y, width, unit * 0.16);
  pen.globalAlpha = 1;
  pen.fillRect(x, y, width * fraction, unit * 0.16);
}

function writeIn({ pen, palette }: GaugeStyle, { x, y, width, height }: Box, text: string): void {
  if (width < 9 || height < 9) return;
  pen.fillStyle = palette['on-phase'];
  pen.textAlign = 'center';
  pen.fillText(text, x + width / 2, y + height / 2 + 0.5);
}

function drawMeters(style: GaugeStyle, area: Box, vitals: Vitals, diskLow: boolean): void {
  const { pen, palette, grid, words, labelWidth } = style;
  const gap = grid.unit * 0.5;
  const half = (area.width - gap) / 2;
  const meters = [
    { x: area.x, label: words.cpu, used: vitals.cpu, colour: palette.muted },
    {
      x: area.x + half + gap,
      label: words.disk,
      used: diskUsed(vitals),
      colour: diskLow ? palette.warn : palette.muted,
    },
  ];
  for (const { x, label, used, colour } of meters) {
    const bar = {
      x: x + labelWidth,
      y: area.y - area.height / 2,
      width: half - labelWidth,
      height: area.height,
    };
    fillBox(style, palette.track, bar);
    fillBox(style, colour, { ...bar, width: bar.width * Math.max(0, Math.min(used, 1)) });
    pen.textAlign = 'left';
    if (!grid.compact) pen.fillText(label, x, area.y + 0.5);
  }
}
