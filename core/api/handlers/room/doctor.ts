import type { Network } from '../../../cluster/network.ts';
import { checkReach } from '../../../cluster/reach.ts';
import type { JobProgress } from '../../../scheduler/types.ts';
import { callGroup, type CallGroup } from '../../server/call-group.ts';
import { doctorSchemas, type DoctorAnswers } from '../../contract/doctor-calls.ts';
import type { SettingsStore } from '../../contract/settings-schema.ts';
import type { SandboxCheck } from '../../../worker/sandbox/types.ts';
import { activityFor } from '../access/activity.ts';
import { checkSandbox, diagnose, type NetworkFacts } from './doctor-findings.ts';
import type { ClusterServices } from '../../server/services.ts';

const ACTIVITY_WAIT_MS = 1000;
/** Long enough to hear every master on the LAN, and to try the peers. */
const LISTEN_MS = 2500;

async function runningJobs({ jobs, runtime }: ClusterServices): Promise<JobProgress[]> {
  const { promise, resolve } = Promise.withResolvers<JobProgress[]>();
  let latest: JobProgress[] = [];
  const stop = jobs.watch((activity) => {
    latest = activity.jobs;
    if (latest.length > 0) resolve(latest);
  });
  const stopTimer = runtime.after(ACTIVITY_WAIT_MS, () => resolve(latest));
  return promise.finally(() => {
    stop();
    stopTimer();
  });
}

async function examine(services: ClusterServices, network: Network): Promise<NetworkFacts | undefined> {
  const waitMs = LISTEN_MS - (services.runtime.now() - network.startedAt);
  if (waitMs > 0) await new Promise<void>((resolve) => services.runtime.after(waitMs, resolve));
  const reach = await checkReach({ ...services, bulk: network.bulk });
  const { listen, keyTag, membership, self } = network;
  const survey = await network.survey();
  return (
    survey && {
      ...survey,
      reach,
      listen,
      keyTag,
      cluster: membership.storeId,
      contact: self.contact,
    }
  );
}

/** `network` is undefined until a cluster has been created or joined. */
export function doctorCalls(
  services: ClusterServices,
  network: Network | undefined,
  sandbox: SandboxCheck,
  settings: SettingsStore,
): CallGroup {
  return callGroup<typeof doctorSchemas, DoctorAnswers>(doctorSchemas, {
    async doctor(_, caller) {
      const [facts, jobs] = await Promise.all([network && examine(services, network), runningJobs(services)]);
      const waits = activityFor(services.catalog, caller, { jobs, pcs: [] }).jobs.flatMap(
        ({ id, waiting }) => (waiting ? [{ job: services.catalog.job(id)?.name ?? id, id, waiting }] : []),
      );
      return diagnose(
        services.cluster.view(),
        facts,
        waits,
        checkSandbox(sandbox, settings.current().allowPrograms, process.platform),
      );
    },
  });
}
