// Gives a query's result to a job that is no query, as the result of any other job would come to it.
import { emptyStats } from '../../../engine/task-stats.ts';
import { PartSink } from '../../../engine/task/part-sink.ts';
import { optionsForRecut } from '../../../formats/index.ts';
import { parseJson } from '../../../formats/json/json.ts';
import { kindOf } from '../../../formats/typed/kinds.ts';
import type { TypedTable } from '../../../formats/typed/table.ts';
import type { Chunk, ReadOptions } from '../../../formats/types.ts';
import { saltOf } from '../../../storage/catalog/admins.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Stored } from '../../contract/calls.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { typedReader } from '../data/download.ts';
import { storeDataset } from '../data/store.ts';

export function optionsForTypedResult({ columns }: TypedTable, asked: ReadOptions): ReadOptions {
  if (asked.format !== 'csv' && !asked.verbatim) return { format: asked.format ?? 'pairs' };
  const knownDecimals = columns.flatMap(({ name, type, notation, problem }): [string, ',' | '?'][] => {
    if (notation?.decimal === ',') return [[name, ',']];
    return problem && !notation?.decimal && kindOf(type) === 'text' ? [[name, '?']] : [];
  });
  return { ...optionsForRecut({ format: 'pairs' }, asked), knownDecimals };
}

export function storeAsPairs(
  services: NodeServices,
  dataset: Dataset,
  enoughBytes: number | undefined,
  caller: Caller,
): Promise<Stored> {
  return storeDataset(
    services,
    null,
    caller,
    async (folder, onChunk, signal) => {
      const reader = await typedReader(services, dataset, { ...caller, signal });
      const chunks: Chunk[] = [];
      const spec = {
        folder,
        number: 0,
        merges: false,
        outputBytesMax: Infinity,
        salt: saltOf(caller.person),
      };
      using sink = new PartSink(spec, { guard: (work) => work() });
      const keepSealed = async (): Promise<void> => {
        for (const { path, ...chunk } of sink.sealed.slice(chunks.length)) {
          chunks.push(chunk);
          await onChunk({ ...chunk, path });
        }
      };
      let bytes = 0;
      for await (const block of reader.jsonLines('written-json')) {
        for (const line of block.toString().trimEnd().split('\n')) sink.emit([], parseJson(line));
        await keepSealed();
        if ((bytes += block.length) >= (enoughBytes ?? Infinity)) break;
      }
      sink.finish(emptyStats());
      await keepSealed();
      const parts = { chunkCounts: [chunks.length], inOrder: true };
      return { reading: { format: 'pairs' }, files: 1, chunks, parts, columns: reader.names };
    },
    { cutFrom: dataset.id },
  );
}
