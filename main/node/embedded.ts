import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Connection } from '../../core/api/client/connection.ts';
import { createRoutes } from '../../core/api/server/routes.ts';
import { startServer } from '../../core/api/server/server.ts';
import type { NodeServices } from '../../core/api/server/services.ts';
import { adminIdOf } from '../../core/storage/catalog/admins.ts';
import { storeDataset } from '../../core/api/handlers/data/store.ts';
import { startVitals } from '../../core/api/handlers/room/vitals.ts';
import { loneCluster } from '../../core/cluster/lone.ts';
import { realRuntime, type Log } from '../../core/runtime.ts';
import { openSandbox } from '../../core/worker/sandbox/index.ts';
import { machinePaths, privateFolders, userHome } from '../settings/home.ts';
import { userName } from '../find-node.ts';
import { openSettings } from '../settings/index.ts';
import { temporaryFolder } from '../temporary-folder.ts';
import { firstProfile, startServices } from './services.ts';

const ignore = (): void => {};
const silent: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export interface EmbeddedNode extends AsyncDisposable {
  connection: Connection;
  services: NodeServices;
}

/** A node inside this process, on no network, that leaves nothing behind but the environments that it installs. */
export async function startEmbeddedNode(home: string, inProcess: boolean): Promise<EmbeddedNode> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await temporaryFolder()).path;
  // The person at this PC asked for this job, so it runs even without a sandbox.
  const own = {
    giveWay: false,
    allowPrograms: true,
    freeFloor: 0,
    diskCap: null,
    ...(inProcess && { slots: 1 }),
  };
  const settings = { ...(await openSettings(home)).current(), ...own };
  const network = loneCluster(firstProfile(settings, 'local'));
  const runtime = realRuntime(silent);
  const sandbox = openSandbox({
    programFolders: () => settings.programFolders,
    secrets: privateFolders(home, settings.storageFolder),
    ownJobs: true,
  });
  // The self-test runs while the input is read. A job that runs in this process needs none.
  if (!inProcess) {
    const checking = sandbox.check();
    stack.defer(async () => {
      await checking;
    });
  }
  const services = await startServices(stack, {
    folder,
    // A service's folder is not this account's to write.
    environmentsFolder: join(home === machinePaths().serviceHome ? userHome() : home, 'environments'),
    network,
    runtime,
    sandbox,
    settings: () => settings,
    inProcess,
  });
  const routes = Promise.resolve(createRoutes(services, stack.use(startVitals(services, folder)), false, {}));
  const token = randomBytes(24).toString('hex');
  const tokens = { user: token, admin: token };
  const server = stack.use(
    await startServer({ tokens, preferredPort: 0, routes: () => routes, log: silent }),
  );
  const connection = stack.use(new Connection(server.port, { token, userName: userName(), secret: '' }));
  const running = stack.move();
  return { connection, services, [Symbol.asyncDispose]: () => running.disposeAsync() };
}

/** Copies the chunks as they are, so that a job divides here exactly as it would on the cluster. */
export async function copyDataset(
  from: Connection,
  name: string,
  to: NodeServices,
  signal: AbortSignal,
): Promise<void> {
  const { id, name: ownName } = await from.call('dataset', { dataset: name }, signal);
  const contents = await from.call('contents', { dataset: id }, signal);
  // `PERSON/NAME` must mean here what it means there, and anything else becomes a name of the job's submitter.
  const owner = name.endsWith(`/${ownName}`) ? name.slice(0, -ownName.length - 1) : undefined;
  const pc = to.cluster.view().self;
  const person = { id: owner ?? adminIdOf(pc), name: owner ?? userName(), pc };
  const caller = { person, admin: true, groups: [], signal };
  await storeDataset(to, owner === undefined ? name : ownName, caller, async (folder, onChunk) => {
    for (const [index, chunk] of contents.chunks.entries()) {
      const path = join(folder, String(index));
      await writeFile(path, from.stream('chunk', { options: { id: chunk.id }, signal }));
      await onChunk({ ...chunk, path });
    }
    return contents;
  });
}
