import {
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type MouseEvent,
  type ReactNode,
} from 'react';
import { t } from '../../i18n/index.ts';
import { freshPen } from '../../parts/canvas.ts';
import { useSize } from '../../parts/hooks.ts';
import { usePalette } from '../../preferences.ts';
import { drawRuns, FAILED_SIZE_MIN } from './draw-runs.ts';
import { cornerOf, indexAfterKey, indexAt, layOut } from './grid-layout.ts';
import { stateAt } from './run-states.ts';

/** Room for the ring around the selected cell. */
const MARGIN = 4;
const HEIGHT_REM_MAX = 19;
const STEP_REM_MAX = 3.2;

interface Props {
  states: string;
  selected: number;
  /** What a screen reader says of the selected run. */
  description: string;
  onSelect(this: void, index: number): void;
}

/** A cell for each run. Only those in sight are drawn, so 100,000 cost no more than a screenful. */
export function RunGrid({ states, selected, description, onSelect }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const id = useId();
  const palette = usePalette();
  const { width } = useSize(scroller);
  const [top, setTop] = useState(0);
  const heightMax = Math.round(palette.rem * HEIGHT_REM_MAX);
  const layout = useMemo(
    () => layOut(states.length, width - 2 * MARGIN, heightMax - 2 * MARGIN, palette.rem * STEP_REM_MAX),
    [states.length, width, heightMax, palette.rem],
  );
  const height = Math.min(heightMax, layout.height + 2 * MARGIN);

  useLayoutEffect(() => {
    // The grid has no width until it has been measured.
    if (width === 0) return;
    const pen = freshPen(canvas.current!, { width, height });
    pen.translate(MARGIN, MARGIN - top);
    drawRuns(pen, states, { layout, top: top - MARGIN, height, selected }, palette);
  }, [states, layout, width, height, top, selected, palette]);
  useEffect(() => {
    const [, y] = cornerOf(layout, selected);
    const { scrollTop } = scroller.current!;
    scroller.current!.scrollTop = Math.min(y, Math.max(scrollTop, y + layout.step + 2 * MARGIN - height));
  }, [selected, layout, height]);

  const select = ({ nativeEvent: { offsetX, offsetY } }: MouseEvent): void => {
    // A click on a failed cell that lies over its neighbours is meant for that cell.
    const reach = Math.max(0, (FAILED_SIZE_MIN - layout.step) / 2);
    const near = [0, -reach, reach].flatMap((down) =>
      [0, -reach, reach].map((across) =>
        indexAt(layout, offsetX + across - MARGIN, offsetY + down + top - MARGIN),
      ),
    );
    const index = near.find((each) => each !== undefined && stateAt(states, each) === 'failed') ?? near[0];
    if (index !== undefined) onSelect(index);
  };
  return (
    <div
      ref={scroller}
      className="run-grid"
      style={{ height }}
      role="listbox"
      aria-label={t('runs.title')}
      aria-activedescendant={`${id}-${selected}`}
      tabIndex={0}
      onScroll={({ currentTarget }) => setTop(Math.round(currentTarget.scrollTop))}
      onKeyDown={(event) => {
        const index = indexAfterKey(layout, selected, event.key);
        if (index === undefined) return;
        event.preventDefault();
        onSelect(index);
      }}
    >
      <div style={{ height: layout.height + 2 * MARGIN }} aria-hidden>
        <canvas ref={canvas} style={{ width, height }} onClick={select} />
      </div>
      <div
        id={`${id}-${selected}`}
        className="unseen"
        role="option"
        aria-selected
        aria-posinset={selected + 1}
        aria-setsize={states.length}
      >
        {description}
      </div>
    </div>
  );
}
