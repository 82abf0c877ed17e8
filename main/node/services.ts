import { join, resolve } from 'node:path';
import type { NodeServices } from '../../core/api/server/services.ts';
import type { Settings } from '../../core/api/contract/settings-schema.ts';
import type { Cluster, Profile } from '../../core/cluster/types.ts';
import { ENGINE_VERSIONS } from '../../core/engine/version.ts';
import { VERSION } from '../../core/installed.ts';
import { thisPlatform } from '../../core/job/environments/platform.ts';
import type { Bulk } from '../../core/network/types.ts';
import type { Runtime } from '../../core/runtime.ts';
import { startScheduling } from '../../core/scheduler/index.ts';
import { openStorage } from '../../core/storage/index.ts';
import { InstalledEnvironments } from '../../core/worker/environments/index.ts';
import { installer } from '../../core/worker/environments/install.ts';
import { slotsFor } from '../../core/worker/idle-policy/index.ts';
import { memoryCapFor } from '../../core/worker/idle-policy/policy.ts';
import { thisHardware } from '../../core/worker/idle-policy/sensors.ts';
import { startExecutor } from '../../core/worker/index.ts';
import type { Sandbox } from '../../core/worker/sandbox/types.ts';
import { storageLimits } from '../settings/index.ts';

export function chosenProfile(
  settings: Settings,
  sandboxed: boolean,
): Pick<Profile, 'name' | 'alwaysOn' | 'allowsPrograms' | 'diskCapBytes'> {
  return {
    name: settings.name,
    alwaysOn: settings.alwaysOn,
    allowsPrograms: sandboxed || settings.allowPrograms,
    diskCapBytes: settings.diskCap,
  };
}

export function firstProfile(settings: Settings, hardware: string, sandboxed = false): Profile {
  const slots = slotsFor(settings);
  return {
    ...chosenProfile(settings, sandboxed),
    hardware,
    version: VERSION,
    engines: ENGINE_VERSIONS,
    platform: thisPlatform(),
    slots,
    availability: 'free',
    diskLow: false,
  };
}

export interface ServicesInit {
  folder: string;
  /** Where to install environments, if they are to outlive `folder`. */
  environmentsFolder?: string;
  network: { cluster: Cluster; bulk: Bulk };
  runtime: Runtime;
  sandbox: Sandbox;
  settings(): Settings;
  /** Runs tasks in this process, where a debugger reaches them. */
  inProcess: boolean;
}

/** Starts what stores data and runs jobs, which is the same in a cluster and alone. `stack` stops it. */
export async function startServices(stack: AsyncDisposableStack, init: ServicesInit): Promise<NodeServices> {
  const { runtime, folder, inProcess } = init;
  const { cluster, bulk } = init.network;
  let installedBytes = (): number => 0;
  const limits = (): ReturnType<typeof storageLimits> => {
    const set = storageLimits(init.settings());
    return { ...set, diskCapBytes: set.diskCapBytes - installedBytes() };
  };
  const store = stack.use(await openStorage({ folder, cluster, bulk, runtime, limits }));
  const { catalog, storage, checkpoints, scratchFolder } = store;
  const freeBytes = (): number => store.freeBytes();
  const environments = stack.use(
    new InstalledEnvironments({
      folder: resolve(init.environmentsFolder ?? join(folder, 'environments')),
      outlivesCatalog: init.environmentsFolder !== undefined,
      catalog,
      install: installer({ storage, sandbox: init.sandbox, lowPriority: () => init.settings().giveWay }),
      roomBytes: () => Math.min(freeBytes(), limits().diskCapBytes - storage.usage().bytes),
      onInstalling: (installing) => cluster.updateProfile({ installing }),
      log: runtime.log,
    }),
  );
  installedBytes = () => environments.bytes;
  const executor = stack.use(
    await startExecutor({
      scratchFolder,
      storage,
      cluster,
      bulk,
      freeBytes,
      inProcess,
      sandbox: init.sandbox,
      environments,
      allowsPrograms: () => init.sandbox.works || init.settings().allowPrograms,
      slowdown: () => init.settings().slowdown,
      lowPriority: () => init.settings().giveWay,
      memoryCapBytes: () => memoryCapFor(init.settings(), thisHardware()),
      log: runtime.log,
    }),
  );
  const jobs = stack.use(startScheduling({ cluster, catalog, storage, executor, checkpoints, runtime }));
  return { runtime, cluster, bulk, catalog, storage, jobs, executor, environments, scratchFolder, freeBytes };
}
