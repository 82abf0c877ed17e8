// A result as a table to save. What its text cells mean depends on the job that wrote them.
import { linesAsRows } from '../../../formats/export/line-cells.ts';
import type { ReadPairs } from '../../../formats/export/table-rows.ts';
import { writeTable, type TableFormat } from '../../../formats/export/write-table.ts';
import { builtinNames } from '../../../job/builtin-programs.ts';
import type { StreamingJob } from '../../../job/streaming/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { ClusterServices } from '../../server/services.ts';
import { programOf } from '../jobs/program.ts';
import { pairsOf, tableOf, type Reading } from './results.ts';

export async function* savedTable(
  services: ClusterServices,
  dataset: Dataset,
  reading: Reading,
  format: TableFormat,
): AsyncGenerator<Uint8Array, void> {
  const job = dataset.job === undefined ? undefined : services.catalog.job(dataset.job);
  if (!job || job.traits.runs || format === 'json' || format === 'jsonl')
    return yield* tableOf(reading, format);
  const { programs, inputs } = job.traits;
  const isTyped = format === 'xlsx' || format === 'parquet';
  const readsTables = Object.values(inputs).some((input) => input.format === 'csv');
  // The program may be on other PCs, so it is fetched only where it can matter.
  const matters = programs.length > 0 || (isTyped && readsTables && !services.catalog.isForgotten(job.id));
  const program = matters ? await programOf(services, job, reading[2].signal) : undefined;
  const pairs: ReadPairs = () => pairsOf(...reading);
  if (program?.language === 'streaming') {
    const { outputSeparator } = JSON.parse(program.code) as StreamingJob;
    yield* writeTable(linesAsRows(pairs, outputSeparator), format, { findsNumbers: format === 'xlsx' });
  } else if (program && builtinNames().includes(program.name)) {
    yield* writeTable(pairs, format, { findsNumbers: true, known: dataset.contents.columns });
  } else yield* tableOf(reading, format);
}
