export type ChartKind = 'bar' | 'line' | 'scatter';

export interface Chart {
  xKind: 'text' | 'number' | 'time';
  /**
   * Bars come largest first, and other points in the order of `x`. That is milliseconds since 1970 in UTC for a time,
   * and the point's own index for text. `label` is the cell as it is printed.
   */
  points: { x: number; label: string; y: number }[];
  /** How many rows could be drawn. There are fewer points if that is many. */
  total: number;
}
