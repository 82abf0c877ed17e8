import type { JobSetup } from '../../engine/types.ts';
import { UserError } from '../../errors.ts';
import type { Contents } from '../../formats/types.ts';
import type { Storage } from '../../storage/types.ts';

export interface NamedContents {
  name: string;
  contents: Contents;
}

export class ChunkUnavailableError extends UserError {
  readonly chunkId: string;

  constructor(chunkId: string, cause?: unknown) {
    super(
      'chunk-unavailable',
      'No PC that is on has a good copy of part of the input.',
      { chunkId },
      { cause },
    );
    this.chunkId = chunkId;
  }
}

/** Rejects with the chunk named if it cannot be had. */
export async function needChunk<T>(id: string, read: Promise<T>): Promise<T> {
  try {
    return await read;
  } catch (error) {
    throw error instanceof UserError && error.code === 'chunk-unavailable'
      ? new ChunkUnavailableError(id, error)
      : error;
  }
}

/** The chunks that one task has open. Storage keeps them on this PC until this is disposed of. */
export class OpenChunks implements Disposable {
  readonly #storage: Storage;
  readonly #signal: AbortSignal;
  readonly #stack = new DisposableStack();
  readonly #ids = new Map<string, string>();

  constructor(storage: Storage, signal: AbortSignal) {
    this.#storage = storage;
    this.#signal = signal;
  }

  async path(id: string): Promise<string> {
    const { path } = this.#stack.use(await needChunk(id, this.#storage.openChunk(id, this.#signal)));
    this.#ids.set(path, id);
    return path;
  }

  async paths(ids: string[]): Promise<string[]> {
    const paths: string[] = [];
    for (const id of ids) paths.push(await this.path(id));
    return paths;
  }

  async sides(sides: NamedContents[]): Promise<JobSetup['sides']> {
    const opened: JobSetup['sides'] = [];
    for (const { name, contents } of sides) {
      const chunkPaths = await this.paths(contents.chunks.map(({ id }) => id));
      opened.push({ name, reading: contents.reading, chunkPaths });
    }
    return opened;
  }

  /** Has storage drop the copy at `path`, and gives its chunk's id. */
  async reportCorrupt(path: string): Promise<string> {
    const id = this.#ids.get(path);
    if (id === undefined) throw new Error(`${path} is damaged.`);
    await this.#storage.reportCorrupt(id);
    return id;
  }

  [Symbol.dispose](): void {
    this.#stack.dispose();
  }
}

/** One try for each copy of a chunk. */
const TRIES_MAX = 3;

/** Runs `use` again, on other copies, while it finds a borrowed chunk corrupt. */
export async function withGoodCopies<T extends { kind: string }>(
  storage: Storage,
  signal: AbortSignal,
  use: (openChunks: OpenChunks) => Promise<T | { kind: 'chunk-corrupt'; path: string }>,
): Promise<Exclude<T, { kind: 'chunk-corrupt' }>> {
  const failures = new Map<string, number>();
  for (;;) {
    using openChunks = new OpenChunks(storage, signal);
    const outcome = await use(openChunks);
    if (outcome.kind !== 'chunk-corrupt') return outcome as Exclude<T, { kind: 'chunk-corrupt' }>;
    const id = await openChunks.reportCorrupt((outcome as { path: string }).path);
    failures.set(id, (failures.get(id) ?? 0) + 1);
    if (failures.get(id) === TRIES_MAX) throw new ChunkUnavailableError(id);
  }
}
