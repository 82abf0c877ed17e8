// Installs the environments that jobs name, each once, and evicts the least recently used.
// install.ts does one installation, and shelf.ts keeps the folders.
import { addAbortListener } from 'node:events';
import { UserError } from '../../errors.ts';
import { thisPlatform } from '../../job/environments/platform.ts';
import type { Environment, EnvironmentRef } from '../../job/environments/types.ts';
import type { Log } from '../../runtime.ts';
import type { Catalog } from '../../storage/types.ts';
import { prefixIn, type Install } from './install.ts';
import { Shelf, type Installed } from './shelf.ts';
import { environmentGone, storedEnvironment, type EnvironmentDataset } from './stored.ts';
import type { Environments, OpenEnvironment } from './types.ts';

const INSTALLED_MAX = 20;
const REQUESTS_MAX = 8;
/** While it is installed, an environment takes about this many times its archives' size. */
const EXPANSION = 10;
/** Stored data comes before an environment that no job is using, which can be installed again. */
const SPARE_BYTES = 256 * 2 ** 20;
const UPKEEP_EVERY_MS = 60_000;
const CATCH_UP_MS_MAX = 5000;

export interface EnvironmentsInit {
  folder: string;
  /** The folder lasts longer than the catalog, as for a run with no node. */
  outlivesCatalog: boolean;
  catalog: Pick<Catalog, 'dataset' | 'catchUp'>;
  install: Install;
  /** What may still be written, above the floor and under the cap, with the installed environments counted. */
  roomBytes(): number;
  onInstalling(installing: boolean): void;
  log: Log;
}

async function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  const aborted = Promise.withResolvers<never>();
  using _ = addAbortListener(signal, () => aborted.reject(signal.reason));
  return await Promise.race([work, aborted.promise]);
}

export class InstalledEnvironments implements Environments, AsyncDisposable {
  readonly #init: EnvironmentsInit;
  readonly #shelf: Shelf;
  readonly #closing = new AbortController();
  /** By digest. An installation goes on when its task is stopped, since the next task needs it too. */
  readonly #installing = new Map<string, Promise<void>>();
  readonly #upkeep: NodeJS.Timeout;
  /** Installing and evicting take turns, so that each sees the room that the last one left. */
  #turn: Promise<unknown> = Promise.resolve();
  #bytes = 0;

  constructor(init: EnvironmentsInit) {
    this.#init = init;
    this.#shelf = new Shelf(init.folder);
    const tidy = (work: () => Promise<void>): void =>
      void this.#inTurn(work).catch((error: unknown) =>
        init.log.warn({ error }, 'Could not tidy the environments'),
      );
    tidy(() => this.#shelf.sweep());
    this.#upkeep = setInterval(
      () => this.#bytes > 0 && tidy(() => this.#evict(SPARE_BYTES, INSTALLED_MAX)),
      UPKEEP_EVERY_MS,
    ).unref();
  }

  /** What the installed environments take of the disk cap. */
  get bytes(): number {
    return this.#bytes;
  }

  async open({ dataset: id }: EnvironmentRef, signal: AbortSignal): Promise<OpenEnvironment> {
    const { catalog } = this.#init;
    if (!catalog.dataset(id))
      await catalog.catchUp(AbortSignal.any([signal, AbortSignal.timeout(CATCH_UP_MS_MAX)])).catch(() => {});
    const dataset = storedEnvironment(catalog, id);
    const { environment } = dataset.contents;
    const { platform, digest } = environment;
    if (platform !== thisPlatform()) {
      const message = `These packages are for ${platform}, so they cannot run on this PC, which is ${thisPlatform()}.`;
      throw new UserError('environment-platform', message, { platform });
    }
    for (;;) {
      const opened = await this.#openInstalled(environment);
      if (opened) return opened;
      if (!this.#installing.has(digest)) {
        const installing = this.#inTurn(() => this.#install(dataset));
        this.#installing.set(
          digest,
          installing.finally(() => this.#installing.delete(digest)),
        );
      }
      await unlessAborted(this.#installing.get(digest)!, signal);
    }
  }

  fromEarlierRuns(): { environment: Environment; at: number }[] {
    const installed = this.#init.outlivesCatalog ? this.#shelf.list() : [];
    return installed.flatMap(({ environments, usedAt }) =>
      environments.map((environment) => ({ environment, at: usedAt })),
    );
  }

  /** One that a job is using stays until it is evicted. */
  async uninstall(digest: string): Promise<void> {
    for (const { id } of this.#shelf.find(digest)) await this.#shelf.remove(id);
    this.#count();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#upkeep);
    this.#closing.abort();
    await this.#turn;
  }

  async #openInstalled(environment: Environment): Promise<OpenEnvironment | undefined> {
    const [found] = this.#shelf.find(environment.digest);
    if (!found) return undefined;
    using stack = new DisposableStack();
    stack.use(this.#shelf.hold(found.id));
    // Another process may have evicted it before the hold.
    if (!this.#shelf.read(found.id)) return undefined;
    this.#shelf.touch(found.id);
    if (this.#init.outlivesCatalog && !found.environments.some(({ key }) => key === environment.key)) {
      const environments = [environment, ...found.environments].slice(0, REQUESTS_MAX);
      await this.#shelf.note(found.id, { ...found, environments });
    }
    const held = stack.move();
    const prefix = prefixIn(this.#shelf.pathOf(found.id));
    return { prefix, variables: found.variables, [Symbol.dispose]: () => held.dispose() };
  }

  async #install(dataset: EnvironmentDataset): Promise<void> {
    const { environment, chunks } = dataset.contents;
    // One that was known from an earlier run has no archives.
    if (chunks.length === 0) throw environmentGone();
    const { signal } = this.#closing;
    signal.throwIfAborted();
    const id = this.#shelf.newId(environment.digest);
    this.#init.onInstalling(true);
    try {
      await this.#evict(chunks.reduce((sum, { bytes }) => sum + bytes, 0) * EXPANSION, INSTALLED_MAX - 1);
      using _ = this.#shelf.hold(id);
      const made = await this.#init.install(dataset, this.#shelf.pathOf(id), this.#init.roomBytes(), signal);
      await this.#shelf.note(id, { ...made, environments: [environment] });
    } catch (error) {
      await this.#shelf.remove(id);
      throw error;
    } finally {
      this.#init.onInstalling(false);
    }
  }

  async #evict(wantedBytes: number, countMax: number): Promise<void> {
    const installed = this.#count();
    let count = installed.length;
    for (const { id, bytes } of installed) {
      if (count <= countMax && this.#init.roomBytes() >= wantedBytes) return;
      if (!(await this.#shelf.remove(id))) continue;
      this.#bytes -= bytes;
      count--;
    }
  }

  #count(): Installed[] {
    const installed = this.#shelf.list();
    this.#bytes = installed.reduce((sum, { bytes }) => sum + bytes, 0);
    return installed;
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(work).finally(() => this.#count());
    this.#turn = done.catch(() => {});
    return done;
  }
}
