// Stores, finds and deletes environments. One is a dataset whose entry also lists its packages.
import { hash } from 'node:crypto';
import { mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../../errors.ts';
import { writeBlob } from '../../../formats/chunk/chunk-file.ts';
import type { Chunk, Contents, FileStream } from '../../../formats/types.ts';
import {
  badPackage,
  keyOf,
  requestFor,
  splitPackages,
  type EnvironmentRequest,
} from '../../../job/environments/request.ts';
import {
  solutionSchema,
  type Environment,
  type EnvironmentRef,
  type Solution,
} from '../../../job/environments/types.ts';
import type { Catalog } from '../../../storage/types.ts';
import { noRoom, requireStored, type EnvironmentDataset } from '../../../worker/environments/stored.ts';
import type { Answers, callSchemas, EnvironmentSummary } from '../../contract/calls.ts';
import { parseInput, type Caller, type Handlers } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { canReadDataset, isSameOwner } from '../access/visibility.ts';
import { directoryOf } from '../people/directory.ts';
import { environmentWithId, isEnvironment, refresh } from './lookup.ts';
import { addChecked } from './pending-entries.ts';
import { storeDataset } from './store.ts';
import { newestFirst, totals } from './summaries.ts';

/** Each file starts a chunk, so that environments share the copies of a package that they have in common. */
const BLOB_BYTES = 8 * 2 ** 20;
const DISK_CHECK_EVERY_MS = 500;
const SOLVE_MS_MAX = 30 * 60_000;

/** Every version keeps a dataset that has a name, and shows it by that name if it does not know environments. */
const nameFor = (id: string): string => `environment-${id}`;

const contentsOf = (chunks: Chunk[]): Contents => ({
  reading: { format: 'files' },
  files: chunks.length,
  chunks,
});

async function* blobsOf(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const blob = Buffer.allocUnsafe(BLOB_BYTES);
  let filled = 0;
  for await (let block of bytes) {
    while (block.length > 0) {
      const part = block.subarray(0, BLOB_BYTES - filled);
      blob.set(part, filled);
      filled = (filled + part.length) % BLOB_BYTES;
      block = block.subarray(part.length);
      if (filled === 0) yield blob;
    }
  }
  if (filled > 0) yield blob.subarray(0, filled);
}

async function store(
  services: NodeServices,
  solution: Solution,
  files: AsyncIterable<FileStream> | Iterable<FileStream>,
  caller: Caller,
): Promise<EnvironmentRef> {
  const name = nameFor(services.runtime.newId());
  const { dataset } = await storeDataset(services, name, caller, async (folder, onChunk) => {
    const chunks: Chunk[] = [];
    const chunkCounts: number[] = [];
    for await (const { bytes } of files) {
      const before = chunks.length;
      for await (const blob of blobsOf(bytes)) {
        const { path, ...chunk } = writeBlob(folder, blob);
        chunks.push(chunk);
        await onChunk({ path, ...chunk });
      }
      chunkCounts.push(chunks.length - before);
    }
    if (chunkCounts.length !== solution.packages.length)
      throw new UserError('bad-upload', 'The transfer was cut short or malformed. Try again.');
    const digest = hash(
      'sha256',
      JSON.stringify([solution.packages, chunkCounts, chunks.map(({ id }) => id)]),
    );
    return { ...contentsOf(chunks), environment: { ...solution, chunkCounts, digest, shared: caller.admin } };
  });
  return { dataset, platform: solution.platform };
}

const SOLUTION_BYTES_MAX = 2 * 2 ** 20;

/** The first file is the Solution, as JSON. The packages' files follow. */
export async function receiveEnvironment(
  services: NodeServices,
  files: AsyncGenerator<FileStream>,
  caller: Caller,
): Promise<EnvironmentRef> {
  const first = await files.next();
  const head = first.done
    ? undefined
    : ((await blobsOf(first.value.bytes).next()).value as Buffer | undefined);
  let solution: unknown;
  try {
    solution = JSON.parse(head!.toString('utf8', 0, SOLUTION_BYTES_MAX));
  } catch {
    // Refused below, like any other of the wrong shape.
  }
  return store(services, parseInput(solutionSchema, solution), files, caller);
}

function summarise({ id, owner, at, contents }: EnvironmentDataset, catalog: Catalog): EnvironmentSummary {
  const { platform, requested, packages } = contents.environment;
  const { bytes } = totals(contents.chunks);
  return {
    id,
    owner: directoryOf(catalog).shown(owner),
    at,
    platform,
    requested,
    packages,
    bytes,
    kept: catalog.isKept(id),
  };
}

/** A node that lasts for one run starts with an empty catalog, so it lists what earlier runs left installed. */
async function listEnvironments(services: NodeServices, caller: Caller): Promise<EnvironmentDataset[]> {
  const { catalog, environments } = services;
  await refresh(catalog, caller.signal);
  const adopt = async ({ environment, at }: { environment: Environment; at: number }): Promise<unknown> => {
    const id = hash('sha256', environment.key + environment.digest).slice(0, 12);
    const contents = { ...contentsOf([]), environment };
    const entry = { id, at, name: nameFor(id), owner: caller.person, sharedWith: [], contents, homes: {} };
    const isKnown =
      catalog.dataset(id) ??
      catalog.datasets().some((each) => each.contents.environment?.key === environment.key);
    return isKnown || catalog.add({ kind: 'dataset', ...entry });
  };
  await Promise.all(environments.fromEarlierRuns().map(adopt));
  return newestFirst(catalog.datasets().filter(isEnvironment)).filter((each) =>
    canReadDataset(catalog, caller, each),
  );
}

/** Anybody could store other files under a request's key, so of those that are shared, only an admin's and the node's own are trusted. */
async function findSolved(
  services: NodeServices,
  key: string,
  caller: Caller,
): Promise<EnvironmentRef | null> {
  const solved = (await listEnvironments(services, caller)).filter(
    ({ contents }) => contents.environment.key === key,
  );
  const found =
    solved.find(({ owner }) => isSameOwner(owner, caller.person)) ??
    solved.find(({ contents }) => contents.environment.shared);
  return found ? { dataset: found.id, platform: found.contents.environment.platform } : null;
}

async function solveAndStore(
  services: NodeServices,
  request: EnvironmentRequest,
  caller: Caller,
): Promise<EnvironmentRef> {
  const { solve } = await import('../../../job/environments/solve.ts');
  await using folder = await mkdtempDisposable(join(services.scratchFolder, 'solve-'));
  const [full, roomBytes] = [new AbortController(), services.freeBytes()];
  using _ = setInterval(
    () => services.freeBytes() === 0 && full.abort(noRoom(roomBytes)),
    DISK_CHECK_EVERY_MS,
  );
  const signal = AbortSignal.any([caller.signal, full.signal, AbortSignal.timeout(SOLVE_MS_MAX)]);
  const { solution, files } = await solve(request, folder.path, signal);
  // The node chose these files itself, so they may answer the request of anybody with whom they are shared.
  return await store(services, solution, files, { ...caller, admin: true });
}

export function environmentCalls(
  services: NodeServices,
): Pick<
  Handlers<typeof callSchemas, Answers>,
  'environments' | 'environment' | 'findEnvironment' | 'solveEnvironment' | 'removeEnvironment'
> {
  const { catalog, runtime } = services;
  const find = async (id: string, caller: Caller): Promise<EnvironmentDataset> => {
    await listEnvironments(services, caller);
    return environmentWithId(catalog, id, caller);
  };
  /** One solve at a time, so that a class cannot start thirty. */
  let solving: Promise<unknown> = Promise.resolve();
  return {
    environments: async (_, caller) =>
      (await listEnvironments(services, caller)).map((each) => summarise(each, catalog)),
    environment: async ({ id }, caller) => summarise(await find(id, caller), catalog),
    findEnvironment: ({ key }, caller) => findSolved(services, key, caller),
    // A page cannot start a solver, so the node does, as its own account. A caller therefore chooses no channel and no
    // file, and nothing that is downloaded runs outside the sandbox.
    async solveEnvironment({ language, packages }, caller) {
      const specs = splitPackages(packages);
      if (packages.includes('::')) throw badPackage(specs.find((spec) => spec.includes('::'))!);
      const request = requestFor(language, { specs });
      const known = (): Promise<EnvironmentRef | null> => findSolved(services, keyOf(request), caller);
      const found = await known();
      if (found) return found;
      const turn = solving.then(async () => (await known()) ?? solveAndStore(services, request, caller));
      solving = turn.catch(() => {});
      return turn;
    },
    async removeEnvironment({ id }, caller) {
      await find(id, caller);
      const { contents } = requireStored(catalog, id);
      await addChecked(catalog, {
        kind: 'deletion',
        id: runtime.newId(),
        at: runtime.wallClock(),
        target: id,
      });
      await services.environments.uninstall(contents.environment.digest);
      return null;
    },
  };
}
