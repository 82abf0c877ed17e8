// The calls that list, browse, share, rename and delete datasets.
// The rest of this folder uploads, downloads, looks up and summarises them.
import { UserError } from '../../../errors.ts';
import { jobOptionsSchema } from '../../../job/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import { nameKey } from '../../../storage/catalog/setting-keys.ts';
import type { Answers, callSchemas, DatasetDetail } from '../../contract/calls.ts';
import type { Caller, Handlers } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { granteesCalled, share, unshare } from '../access/sharing.ts';
import { rowsAt, rowsHolding } from './browse.ts';
import { findDataset, fullNameOf, refresh, requireFreeName, requireUnreplaced } from './lookup.ts';
import { datasetsMatching, isGlob } from './name-globs.ts';
import { earlierUnder } from './versions.ts';
import { addChecked } from './pending-entries.ts';
import { summariseDataset, summariseDatasets, totals } from './summaries.ts';
import { typedFormOf } from './typed-form.ts';
import { TypedPages } from './typed-pages.ts';

type Calls = Handlers<typeof callSchemas, Answers>;

async function locateChunks(
  { storage, cluster }: NodeServices,
  dataset: Dataset,
  signal: AbortSignal,
): Promise<DatasetDetail['chunks']> {
  const { chunks } = dataset.contents;
  const located = await storage.locate(
    chunks.map(({ id }) => id),
    signal,
  );
  const online = new Set(cluster.view().members.flatMap((member) => (member.online ? [member.id] : [])));
  return chunks.map(({ id, bytes }) => {
    const known = located.get(id) ?? [];
    const absent = new Set([...known, ...(dataset.homes[id] ?? [])]).difference(online);
    return { id, bytes, holders: known.filter((node) => online.has(node)), absent: [...absent] };
  });
}

export function datasetCalls(
  services: NodeServices,
): Pick<
  Calls,
  | 'datasets'
  | 'dataset'
  | 'matchDatasets'
  | 'checkName'
  | 'share'
  | 'unshare'
  | 'contents'
  | 'remove'
  | 'rename'
  | 'rows'
  | 'search'
  | 'chart'
> {
  const { catalog, runtime } = services;
  const find = ({ dataset }: { dataset: string }, caller: Caller): Promise<Dataset> =>
    findDataset(catalog, dataset, caller);
  /** Makes the table's typed form if it has none yet. */
  const typedPages = async (input: { dataset: string }, caller: Caller): Promise<TypedPages> => {
    const dataset = await find(input, caller);
    const table = await typedFormOf(
      services,
      dataset,
      { given: {}, options: jobOptionsSchema.parse({}) },
      caller,
    );
    return new TypedPages(services, dataset, caller, table);
  };
  return {
    async datasets(_, caller) {
      await refresh(catalog, caller.signal);
      return summariseDatasets(catalog, caller);
    },
    async dataset(input, caller) {
      const dataset = await find(input, caller);
      return {
        ...summariseDataset(dataset, catalog, caller),
        chunks: await locateChunks(services, dataset, caller.signal),
      };
    },
    async matchDatasets({ glob, strictly }, caller) {
      await refresh(catalog, caller.signal);
      const datasets = datasetsMatching(catalog, glob, caller, strictly).map((dataset) => ({
        id: dataset.id,
        fullName: fullNameOf(catalog, caller, dataset),
        bytes: totals(dataset.contents.chunks).bytes,
      }));
      return { isGlob: isGlob(catalog, glob, caller), datasets };
    },
    async checkName({ name, share: names, replace }, { person, signal }) {
      await refresh(catalog, signal);
      if (name !== null) earlierUnder(catalog, name, person, replace ? 'replace' : undefined);
      granteesCalled(catalog, names);
      return null;
    },
    share: (input) => share(services, input.dataset, input.with),
    unshare: (input) => unshare(services, input.dataset, input.with),
    contents: async (input, caller) => (await find(input, caller)).contents,
    async remove(input, caller) {
      const dataset = await find(input, caller);
      const appends = dataset.name === null ? undefined : dataset.members?.slice(1);
      await addChecked(catalog, {
        kind: 'deletion',
        id: runtime.newId(),
        at: runtime.wallClock(),
        target: dataset.id,
        ...(appends && { appends }),
      });
      return null;
    },
    async rename(input, caller) {
      await refresh(catalog, caller.signal);
      const dataset = await find(input, caller);
      if (dataset.name === null)
        throw new UserError(
          'not-nameable',
          'This input was stored for one job only. Store it again with a name.',
        );
      if (dataset.name === input.name) return null;
      requireUnreplaced(catalog, dataset);
      requireFreeName(catalog, input.name, dataset.owner, dataset);
      await addChecked(catalog, catalog.revise(nameKey(dataset.id), input.name));
      return null;
    },
    rows: async (input, caller) =>
      input.sort
        ? (await typedPages(input, caller)).sortedRowsAt(input.start, input.count, input.sort)
        : rowsAt(services, await find(input, caller), input, caller),
    search: async (input, caller) => rowsHolding(services, await find(input, caller), input, caller),
    chart: async (input, caller) => (await typedPages(input, caller)).chart(input.kind, input.x, input.y),
  };
}
