// A job's timeline, with a lane for each slot and a bar for each attempt, and its rate curves.
// lanes.ts lays the attempts out, and draw-timeline.ts draws them on a canvas.
import { ZoomIn, ZoomOut } from 'lucide-react';
import {
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from 'react';
import type { AttemptRecord } from '../../../core/scheduler/types.ts';
import { pcName } from '../../api/live.ts';
import { compareNames, formatBytes, formatDuration } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { freshPen } from '../../parts/canvas.ts';
import { Button } from '../../parts/controls.tsx';
import { Card, StageSwatches, Swatch } from '../../parts/display.tsx';
import { useSize } from '../../parts/hooks.ts';
import { usePalette } from '../../preferences.ts';
import { taskName } from '../task-name.ts';
import { boxOf, drawTimeline, type Viewport } from './draw-timeline.ts';
import { arrangeLanes, attemptNear, stepFrom, type Lanes, type LaneAttempt } from './lanes.ts';

const HEIGHT_REM = 21;
/** A whole room's job is seen at once in a taller chart, if it is few enough attempts to draw in a frame. */
const TALL = { heightRem: 36, attemptsMax: 8000 };
const ZOOM_MAX = 256;

function describeAttempt(attempt: AttemptRecord, nowMs: number): string {
  return [
    taskName(attempt),
    attempt.backupOf && t('timeline.backup'),
    pcName(attempt.node),
    t(`attemptState.${attempt.state}`),
    formatDuration((attempt.endMs ?? nowMs) - attempt.startMs),
    attempt.state === 'committed' && `${formatBytes(attempt.bytesIn)} → ${formatBytes(attempt.bytesOut)}`,
    attempt.kind === 'map' && t(attempt.local ? 'timeline.local' : 'timeline.remote'),
  ]
    .filter(Boolean)
    .join(' · ');
}

function fitLanes(
  { lanes, pcs }: Lanes,
  attempts: number,
  rem: number,
): { laneHeight: number; heightRem: number } {
  const tall = attempts <= TALL.attemptsMax;
  // Even a PC with few slots needs the height of its name.
  const least = Math.max(tall ? 3 : 5, Math.ceil((0.85 * rem * pcs.length) / lanes.length));
  const laneHeight = Math.floor(Math.max(least, Math.min(2 * rem, (HEIGHT_REM * rem) / lanes.length)));
  return { laneHeight, heightRem: tall ? TALL.heightRem : HEIGHT_REM };
}

interface Props {
  attempts: AttemptRecord[];
  nowMs: number;
  /** The tasks make a command's runs. */
  ofRuns: boolean;
}

export function Timeline({ attempts, nowMs, ofRuns }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(scroller);
  const palette = usePalette();
  const arranged = useMemo(() => arrangeLanes(attempts, pcName, compareNames, nowMs), [attempts, nowMs]);
  const [zoom, setZoom] = useState(1);
  const [scroll, setScroll] = useState({ scrollX: 0, scrollY: 0 });
  const [pickedId, setPickedId] = useState<{ id: string; lane: number }>();
  const attempt = pickedId && arranged.lanes[pickedId.lane]?.attempts.find(({ id }) => id === pickedId.id);
  const picked = attempt ? { attempt, lane: pickedId.lane } : null;
  const pick = (at: LaneAttempt): void => setPickedId({ id: at.attempt.id, lane: at.lane });

  const { rem } = palette;
  const [left, top] = [7 * rem, Math.round(1.5 * rem)];
  const { laneHeight, heightRem } = fitLanes(arranged, attempts.length, rem);
  const plotWidth = Math.max(1, size.width - left) * zoom;
  const view: Viewport = {
    ...size,
    ...scroll,
    left,
    top,
    laneHeight,
    pixelsPerMs: plotWidth / arranged.endMs,
  };
  useLayoutEffect(() => {
    if (size.width > left) drawTimeline(freshPen(canvas.current!, size), palette, view, arranged, picked);
  });

  const zoomBy = (factor: number): void => {
    const middle = (size.width - left) / 2;
    setZoom(zoom * factor);
    requestAnimationFrame(() =>
      scroller.current?.scrollTo({ left: (scroll.scrollX + middle) * factor - middle }),
    );
  };
  const point = ({ nativeEvent: { offsetX, offsetY } }: PointerEvent): void => {
    const lane = Math.floor((offsetY - top + scroll.scrollY) / laneHeight);
    const found = arranged.lanes[lane];
    if (found)
      pick({ lane, attempt: attemptNear(found, (offsetX - left + scroll.scrollX) / view.pixelsPerMs) });
  };
  const step = (event: KeyboardEvent): void => {
    if (!event.key.startsWith('Arrow')) return;
    event.preventDefault();
    const next = picked
      ? stepFrom(arranged, picked, event.key)
      : { lane: 0, attempt: arranged.lanes[0]!.attempts[0]! };
    pick(next);
    const { x, y } = boxOf(view, next, arranged.endMs);
    const beyond = (at: number, from: number, to: number): number =>
      Math.min(0, at - from) + Math.max(0, at - to);
    scroller.current!.scrollBy(
      beyond(x, left, size.width - 4 * rem),
      beyond(y, top, size.height - laneHeight),
    );
  };

  const tools = (
    <>
      <div className="legend grow">
        {attempts[0]?.stage === undefined ? (
          <>
            <Swatch kind="map" label={ofRuns ? t('runs.title') : undefined} />
            {!ofRuns && <Swatch kind="reduce" />}
          </>
        ) : (
          <StageSwatches />
        )}
        <Swatch kind="backup" />
        <Swatch kind="unused" />
        <Swatch kind="lost" />
      </div>
      <Button
        look="quiet"
        icon={ZoomOut}
        aria-label={t('timeline.zoomOut')}
        disabled={zoom === 1}
        act={() => zoomBy(0.5)}
      />
      <Button
        look="quiet"
        icon={ZoomIn}
        aria-label={t('timeline.zoomIn')}
        disabled={zoom === ZOOM_MAX}
        act={() => zoomBy(2)}
      />
    </>
  );
  return (
    <Card title={t('timeline.title')} tools={tools}>
      <div
        ref={scroller}
        className="timeline"
        style={{ maxHeight: `${heightRem + 2.5}rem` }}
        role="img"
        aria-label={t('timeline.summary', {
          count: attempts.length,
          pcs: t('count.pcs', { count: arranged.pcs.length }),
        })}
        tabIndex={0}
        onKeyDown={step}
        onScroll={({ currentTarget }) =>
          setScroll({ scrollX: currentTarget.scrollLeft, scrollY: currentTarget.scrollTop })
        }
      >
        <div
          style={{
            width: `calc(${left}px + (100% - ${left}px) * ${zoom})`,
            height: top + arranged.lanes.length * laneHeight + 2,
          }}
        >
          <canvas ref={canvas} style={size} onPointerMove={point} />
        </div>
      </div>
      <small role="status">
        {picked ? describeAttempt(picked.attempt, arranged.endMs) : t('timeline.help')}
      </small>
    </Card>
  );
}
