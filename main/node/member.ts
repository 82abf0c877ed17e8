import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { adminCalls, followAdmin } from '../../core/api/handlers/room/admin.ts';
import { guardRoutes, guardServices } from '../../core/api/server/member-guard.ts';
import { arrangementCalls } from '../../core/api/handlers/room/arrangement.ts';
import type { CallGroup } from '../../core/api/server/call-group.ts';
import { doctorCalls } from '../../core/api/handlers/room/doctor.ts';
import { handInCalls } from '../../core/api/handlers/hand-ins/hand-ins.ts';
import { draftCalls } from '../../core/api/handlers/jobs/drafts.ts';
import { drainCalls } from '../../core/api/handlers/room/drain.ts';
import { peopleCalls } from '../../core/api/handlers/people/people.ts';
import { Sessions } from '../../core/api/handlers/people/sessions.ts';
import { createRoutes } from '../../core/api/server/routes.ts';
import type { Routes } from '../../core/api/server/server.ts';
import { followRoomPolicy, settingsCalls } from '../../core/api/handlers/room/settings.ts';
import { startVitals } from '../../core/api/handlers/room/vitals.ts';
import { loadMembership, openIdentity, savedMembership, startNetwork } from '../../core/cluster/index.ts';
import { loneCluster } from '../../core/cluster/lone.ts';
import { realRuntime, type Log } from '../../core/runtime.ts';
import { startIdlePolicy } from '../../core/worker/idle-policy/index.ts';
import { openSandbox } from '../../core/worker/sandbox/index.ts';
import { privateFolders } from '../settings/home.ts';
import type { SettingsStore } from '../settings/index.ts';
import { chosenProfile, firstProfile, startServices } from './services.ts';

export interface MemberInit {
  home: string;
  settings: SettingsStore;
  log: Log;
  /** With no saved cluster, waits for a person to choose one instead of creating one. */
  firstRun?: boolean;
  extraCalls?: CallGroup;
  /** Starts the member again, in whichever cluster is saved by then. */
  rejoin: () => Promise<void>;
}

export interface JoinedNode extends AsyncDisposable {
  routes: Routes;
  /** Where other PCs call this one, unless it has no cluster yet. */
  port: number | undefined;
}

/** Starts the parts of a node that belong to one cluster. They are restarted when the PC changes clusters. */
export async function startMember({
  home,
  settings,
  log,
  firstRun,
  extraCalls,
  rejoin,
}: MemberInit): Promise<JoinedNode> {
  await using stack = new AsyncDisposableStack();
  const { join: code, listen, port, peers, storageFolder } = settings.current();
  const sandbox = openSandbox({
    programFolders: () => settings.current().programFolders,
    secrets: privateFolders(home, storageFolder),
  });
  const [identity, check] = await Promise.all([openIdentity(home), sandbox.check()]);
  if (!check.works) log.warn({ reason: check.reason }, 'The sandbox does not work on this PC');
  const membership = await (firstRun && !code ? savedMembership(home) : loadMembership(home, code));
  const profile = firstProfile(settings.current(), identity.hardware, check.works);
  const network =
    membership &&
    stack.use(await startNetwork({ home, identity, membership, profile, listen, port, peers, log }));

  // Each cluster has its own folder, so that moving to another neither deletes data nor carries it over.
  const storesFolder = join(storageFolder ?? home, 'clusters');
  const folder = join(storesFolder, membership?.storeId ?? 'none');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const services = await startServices(stack, {
    folder,
    network: network ?? loneCluster(profile, identity.id),
    runtime: realRuntime(log),
    sandbox,
    settings: () => settings.current(),
    inProcess: false,
  });
  const { cluster, catalog, runtime, executor } = services;
  if (network) stack.defer(followAdmin(network, catalog, log));
  stack.defer(settings.onChange((changed) => cluster.updateProfile(chosenProfile(changed, check.works))));
  stack.defer(followRoomPolicy(catalog, settings));
  const idlePolicy = stack.use(
    startIdlePolicy({ settings, cluster, catalog, runtime, runningTasks: () => executor.runningTasks() }),
  );
  const served = network ? guardServices(services, network) : services;
  const sessions = stack.use(new Sessions(join(folder, 'sessions.json'), served));
  const routes = createRoutes(served, stack.use(startVitals(services, folder)), !membership, {
    ...settingsCalls(served, settings, idlePolicy),
    ...adminCalls(served, { home, storesFolder, listen, peers, configuredCode: code, network, rejoin }),
    ...doctorCalls(served, network, check, settings),
    ...drainCalls(served),
    ...arrangementCalls(served),
    ...handInCalls(served),
    ...draftCalls(home),
    ...peopleCalls(served, sessions),
    demo: () => null,
    ...extraCalls,
  });
  stack.use(routes);
  const running = stack.move();
  return {
    routes: { ...(network ? guardRoutes(routes, network) : routes), sessions },
    port: network?.self.contact.port,
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
