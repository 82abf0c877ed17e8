// Writes a Parquet file again, for one whose row groups are too large for any chunk.
import type { TaskResult } from '../../engine/types.ts';
import { damaged } from '../../formats/import/damage.ts';
import type { StepContext } from '../tasks/context.ts';
import { answered, answerPath } from '../tasks/outputs.ts';
import { parquetFiles } from '../tasks/scan.ts';

const GROUP_BYTES = 16 * 2 ** 20;
/** DuckDB's own default, and the fewest that it writes. */
const GROUP_ROWS = { max: 122_880, min: 2048 };

export async function regroup(name: string, { database, spec }: StepContext): Promise<TaskResult> {
  const paths = spec.scans.flat();
  try {
    const [[rowBytes]] = (await database.rows(
      `select max(row_group_bytes / greatest(row_group_num_rows, 1)) from parquet_metadata($1)`,
      paths,
    )) as [[number]];
    const rows = Math.max(GROUP_ROWS.min, Math.min(GROUP_ROWS.max, Math.floor(GROUP_BYTES / rowBytes)));
    await database.copy(
      `from ${parquetFiles(paths)}`,
      answerPath(spec),
      `format parquet, row_group_size ${rows}`,
    );
  } catch (error) {
    throw damaged(name, (error as Error).message.replaceAll(paths[0]!, name).split('\n')[0]!);
  }
  return answered(spec);
}
