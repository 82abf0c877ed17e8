import useSWR from 'swr';
import { ONCE } from '../../api/client.ts';
import { useLive } from '../../api/live.ts';
import { holdsUncutFiles } from '../../data/describe.ts';
import { schemaOf, type SchemaColumn } from '../../data/schema.ts';
import type { Request } from '../draft/request.ts';
import { namesUsed } from './query-text.ts';

export interface Table {
  name: string;
  columns: SchemaColumn[];
}

/** The draft's inputs, and then the stored datasets. A dataset's columns are asked for once the query names it. */
export function useTables(text: string, inputs: Request['inputs']): Table[] {
  const datasets = useLive((live) => live.datasets);
  const given = new Set(inputs.map(({ name }) => name.toLowerCase()));
  const namesakes = Map.groupBy(datasets, ({ name }) => name.toLowerCase());
  // Somebody else's goes by its bare name only while no other has that name.
  const stored = datasets
    .map((each) => ({
      ...each,
      name: namesakes.get(each.name.toLowerCase())!.length > 1 ? each.fullName : each.name,
    }))
    .filter((each) => !holdsUncutFiles(each) && !given.has(each.name.toLowerCase()));
  const used = namesUsed(
    text,
    stored.map(({ name }) => name),
  );
  const wanted = [
    ...inputs,
    ...stored.flatMap(({ name, id }) => (used.includes(name) ? { name, dataset: id, reading: {} } : [])),
  ];
  const known = useSWR(
    ['tables', wanted],
    () =>
      Promise.all(
        wanted.map(async ({ name, ...input }) => ({ name, columns: await schemaOf(input).catch(() => []) })),
      ),
    { ...ONCE, keepPreviousData: true },
  ).data;
  return [...new Set([...inputs, ...stored].map(({ name }) => name))].map(
    (name) => known?.find((table) => table.name === name) ?? { name, columns: [] },
  );
}
