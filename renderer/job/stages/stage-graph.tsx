// The stages of a job as boxes, with a line from each to those that read it. stage-layout.ts places them.
import { useMemo, useRef, type ReactNode } from 'react';
import type { AttemptRecord } from '../../../core/scheduler/types.ts';
import { formatBytes, formatDuration, formatList, formatNumber } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Bar, Card, ToneIcon } from '../../parts/display.tsx';
import { useSize } from '../../parts/hooks.ts';
import { usePalette } from '../../preferences.ts';
import { useProgress } from '../progress.tsx';
import { layOutStages, type Cell, type Stage } from './stage-layout.ts';

/** In rem. The boxes narrow to fit the window, down to `widthMin`. */
const BOX = { widthMin: 8.6, widthMax: 12, height: 5.2 };
const GAP = { x: 1.8, y: 0.7 };

type Place = Record<'left' | 'top' | 'width' | 'height', number>;

function placesOf(cells: Cell[], roomRem: number): Place[] {
  const columns = Math.max(...cells.map(({ column }) => column)) + 1;
  const width = Math.max(BOX.widthMin, Math.min(BOX.widthMax, (roomRem + GAP.x) / columns - GAP.x));
  const { height } = BOX;
  return cells.map(({ column, row }) => ({
    left: column * (width + GAP.x),
    top: row * (height + GAP.y),
    width,
    height,
  }));
}

/** It runs along its own row, and bends in the last gap. */
function lineBetween(from: Place, to: Place): string {
  const [fromY, toY] = [from, to].map(({ top, height }) => top + height / 2);
  const middle = to.left - GAP.x / 2;
  return `M${from.left + from.width} ${fromY}H${to.left - GAP.x}C${middle} ${fromY} ${middle} ${toY} ${to.left} ${toY}`;
}

interface Figures {
  done: number;
  running: number;
  fraction: number;
  hasFailed: boolean;
  /** Known once all its tasks are done. */
  took?: { ms: number; bytesOut: number };
}

function figuresOf({ tasks }: Stage, attempts: AttemptRecord[]): Figures {
  const committed = attempts.filter(({ state }) => state === 'committed');
  const outputs = new Map(committed.map(({ task, bytesOut }) => [task, bytesOut]));
  const isDone = outputs.size >= tasks;
  const figures = {
    done: outputs.size,
    running: 0,
    fraction: isDone ? 1 : outputs.size / tasks,
    hasFailed: !isDone && attempts.some(({ state }) => state === 'failed'),
  };
  if (!isDone || tasks === 0) return figures;
  const startMs = committed.reduce((least, each) => Math.min(least, each.startMs), Infinity);
  const endMs = committed.reduce((most, each) => Math.max(most, each.endMs ?? 0), 0);
  const bytesOut = [...outputs.values()].reduce((sum, bytes) => sum + bytes, 0);
  return { ...figures, took: { ms: endMs - startMs, bytesOut } };
}

interface BoxProps {
  stage: Stage;
  index: number;
  place: Place;
  title: string;
  figures: Figures;
}

function StageBox({ stage, index, place, title, figures }: BoxProps): ReactNode {
  const { tables, tasks, reads } = stage;
  const { done, running, fraction, hasFailed, took } = figures;
  const colour = reads.length > 0 ? 'reduce' : 'map';
  const sources = [...tables, ...reads.map((read) => t('stages.one', { number: read.stage + 1 }))];
  return (
    <li
      className={running > 0 ? 'running' : undefined}
      style={Object.fromEntries(Object.entries(place).map(([side, rem]) => [side, `${rem}rem`]))}
      title={took && t('stages.wrote', { size: formatBytes(took.bytesOut) })}
    >
      <div className="row">
        <i className={`swatch ${colour}`}>{index + 1}</i>
        <b className="grow clip">{title}</b>
        {hasFailed && <ToneIcon tone="bad" />}
      </div>
      <small className="clip" title={formatList(sources)}>
        {sources.join(', ')}
      </small>
      <Bar label={`${index + 1} ${title}`} fraction={fraction} colour={colour} />
      <small className="row number">
        <span className="grow clip">
          {done === tasks
            ? t('stages.allTasks', { count: tasks })
            : t('stages.tasks', { done: formatNumber(done), count: tasks })}
        </span>
        {took && done === tasks && formatDuration(took.ms)}
      </small>
    </li>
  );
}

interface Props {
  id: string;
  stages: Stage[];
  attempts: AttemptRecord[];
}

export function StageGraph({ id, stages, attempts }: Props): ReactNode {
  const live = useProgress(id)?.stages;
  const scroller = useRef<HTMLDivElement>(null);
  const roomRem = (useSize(scroller).width - 1) / usePalette(({ rem }) => rem);
  const places = useMemo(() => placesOf(layOutStages(stages), roomRem), [stages, roomRem]);
  const figures = useMemo(() => {
    const byStage = Map.groupBy(attempts, ({ stage }) => stage);
    return stages.map((stage, index) => figuresOf(stage, byStage.get(index) ?? []));
  }, [stages, attempts]);
  const width = Math.max(...places.map((place) => place.left + place.width));
  const height = Math.max(...places.map((place) => place.top + place.height));
  const lines = stages.flatMap(({ reads }, index) =>
    reads.map(({ stage, whole }) => ({ path: lineBetween(places[stage]!, places[index]!), whole })),
  );
  const legend = (
    <div className="legend grow">
      {[false, true].map(
        (whole) =>
          lines.some((line) => line.whole === whole) && (
            <span key={String(whole)}>
              <i className={whole ? 'line-swatch whole' : 'line-swatch'} />
              {t(whole ? 'stages.whole' : 'stages.shared')}
            </span>
          ),
      )}
    </div>
  );
  return (
    <Card title={t('stages.title')} tools={legend}>
      <div ref={scroller} className="stage-graph" role="group" aria-label={t('stages.title')} tabIndex={0}>
        <div style={{ width: `${width}rem`, height: `${height}rem` }}>
          <svg viewBox={`0 0 ${width} ${height}`} aria-hidden>
            {lines.map(({ path, whole }, index) => (
              <path key={index} d={path} className={whole ? 'whole' : undefined} />
            ))}
          </svg>
          <ol>
            {stages.map((stage, index) => (
              <StageBox
                key={index}
                {...{ stage, index }}
                place={places[index]!}
                title={t(
                  stages.length === 1 && stage.kind !== 'type' ? 'stages.only' : `stage.${stage.kind}`,
                )}
                figures={{ ...figures[index]!, ...live?.[index] }}
              />
            ))}
          </ol>
        </div>
      </div>
    </Card>
  );
}
