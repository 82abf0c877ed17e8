// Picks the points of a chart from a whole table. Each point is one row, with its cells read by their columns' types.
import { kindOf } from '../../formats/typed/kinds.ts';
import type { Column } from '../../formats/typed/table.ts';
import type { StepContext } from '../tasks/context.ts';
import { scanSql } from '../tasks/scan.ts';
import type { Chart, ChartKind } from './chart-types.ts';

const BARS_MAX = 50;
const POINTS_MAX = 2000;
const LABEL_CHARS_MAX = 200;

export interface ChartRequest {
  kind: ChartKind;
  x: Column;
  y: Column;
}

function axisOf({ type }: Column): { xKind: Chart['xKind']; sql: string } {
  const kind = kindOf(type);
  if (kind === 'date' || kind === 'timestamp') return { xKind: 'time', sql: 'epoch(x) * 1000' };
  if (['integer', 'decimal', 'double'].includes(kind)) return { xKind: 'number', sql: 'cast(x as DOUBLE)' };
  return { xKind: 'text', sql: 'cast(place as DOUBLE)' };
}

/** Of each stretch of a line, its lowest and its highest point, so that no peak is lost. The ends stay too. */
function thinnedLine(total: number): string {
  const stretch = Math.ceil(total / (POINTS_MAX / 2 - 1));
  return `select unnest([arg_min(place, (y, rank)), arg_max(place, (y, rank)),
      min(place) filter (rank = 0), min(place) filter (rank = ${total - 1})])
    from (select place, y, row_number() over (order by x, place) - 1 as rank from points) group by rank // ${stretch}`;
}

/** A sample that is always the same, and the outermost points. Every nth row could fall in step with the data. */
const THINNED_SCATTER = `(select place from points order by hash(place) limit ${POINTS_MAX - 4}) union all
  select unnest([arg_min(place, x), arg_max(place, x), arg_min(place, y), arg_max(place, y)]) from points`;

export async function chart({ kind, x, y }: ChartRequest, { database, spec }: StepContext): Promise<Chart> {
  const scan = await scanSql(database, spec.scans.flat(), {
    columns: [
      { as: 'x', form: 'value', column: x },
      { as: 'label', form: 'printed', column: x },
      { as: 'y', form: 'value', column: y },
      { as: 'place', form: 'place' },
    ],
  });
  const { xKind, sql } = axisOf(x);
  const ySql = kindOf(y.type) === 'duration' ? 'epoch(y)' : 'cast(y as DOUBLE)';
  // A bar needs only a height.
  const points = `with points as not materialized (from (select ${sql} as x, label, ${ySql} as y, place from (${scan}))
    where isfinite(y) ${kind === 'bar' ? '' : 'and isfinite(x)'})`;
  const total = Number((await database.rows(`${points} select count(*) from points`))[0]![0]);
  const kept =
    total > POINTS_MAX ? `where place in (${kind === 'line' ? thinnedLine(total) : THINNED_SCATTER})` : '';
  const rows = await database.rows<[number, string, number]>(
    `${points} select if(isfinite(x), x, 0), coalesce(left(label, ${LABEL_CHARS_MAX}), ''), y from points
    ${kind === 'bar' ? `order by y desc, place limit ${BARS_MAX}` : `${kept} order by x, place`}`,
  );
  return {
    xKind,
    points: rows.map(([at, label, height], index) => ({
      x: xKind === 'text' ? index : at,
      label,
      y: height,
    })),
    total,
  };
}
