/** Where the cells of a grid of runs are. Each takes a square of `step` pixels, its gap included. */
export interface GridLayout {
  count: number;
  columns: number;
  step: number;
  height: number;
}

/** Below this, a cell can be neither seen nor clicked, so the grid scrolls instead. */
const STEP_MIN = 4;

/** The largest cells at which all the runs fit in `heightMax`. */
export function layOut(count: number, width: number, heightMax: number, stepMax: number): GridLayout {
  for (let step = Math.floor(stepMax); ; step--) {
    const columns = Math.max(1, Math.floor(width / step));
    const height = Math.ceil(count / columns) * step;
    if (height <= heightMax || step <= STEP_MIN) return { count, columns, step, height };
  }
}

export function cornerOf({ columns, step }: GridLayout, index: number): [x: number, y: number] {
  return [(index % columns) * step, Math.floor(index / columns) * step];
}

export function indexAt({ count, columns, step }: GridLayout, x: number, y: number): number | undefined {
  const column = Math.floor(x / step);
  const index = Math.floor(y / step) * columns + column;
  return column >= 0 && column < columns && index >= 0 && index < count ? index : undefined;
}

/** The run that a key moves to, if it is a key that moves. A move past an edge stays where it is. */
export function indexAfterKey(
  { count, columns }: GridLayout,
  index: number,
  key: string,
): number | undefined {
  const moves: Record<string, number> = {
    ArrowLeft: index - 1,
    ArrowRight: index + 1,
    ArrowUp: index - columns,
    ArrowDown: index + columns,
    PageUp: Math.max(0, index - 10 * columns),
    PageDown: Math.min(count - 1, index + 10 * columns),
    Home: 0,
    End: count - 1,
  };
  const next = moves[key];
  return next !== undefined && (next < 0 || next >= count) ? index : next;
}
