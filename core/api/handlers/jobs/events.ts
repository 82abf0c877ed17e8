import type { Stop } from '../../../runtime.ts';
import type { Entry, JobEntry } from '../../../storage/catalog/entries.ts';
import { isNameKey, targetOfShareKey } from '../../../storage/catalog/setting-keys.ts';
import type { Events, Followed } from '../../contract/calls.ts';
import type { Caller } from '../../server/call-group.ts';
import { activityFor } from '../access/activity.ts';
import { isPeopleKey } from '../people/directory.ts';
import type { ClusterServices } from '../../server/services.ts';
import {
  latestJobs,
  summariseCluster,
  summariseDatasets,
  summariseJob,
  summariseJobs,
} from '../data/summaries.ts';
import type { VitalsFeed } from '../room/vitals.ts';

const ENDED_JOBS_SHOWN_MAX = 500;

type Post = (key: string, render: () => string) => void;

/** Keeps only the newest message under each key, so that a slow reader costs no memory and gets nothing stale. */
async function* latestByKey(subscribe: (post: Post) => Stop[], signal: AbortSignal): AsyncGenerator<string> {
  const pending = new Map<string, () => string>();
  let arrival = Promise.withResolvers<void>();
  const wake = (): void => arrival.resolve();
  signal.addEventListener('abort', wake);
  const stops = subscribe((key, render) => {
    pending.set(key, render);
    wake();
  });
  try {
    while (!signal.aborted) {
      await arrival.promise;
      arrival = Promise.withResolvers();
      for (const [key, render] of pending) {
        pending.delete(key);
        yield render();
      }
    }
  } finally {
    for (const stop of stops) stop();
  }
}

/** What the latest reports say. They hold everybody's work. */
type Live = Pick<Events, 'activity' | 'vitals'>;

/** Each event's rule: what of it a caller is sent. It is applied at the moment of sending. */
export const EVENT_RULES: {
  [Name in keyof Events]: (services: ClusterServices, caller: Caller, live: Live) => Events[Name];
} = {
  cluster: ({ cluster, catalog }) => summariseCluster(cluster.view(), catalog),
  datasets: ({ catalog }, caller) => summariseDatasets(catalog, caller),
  jobs: ({ catalog }, caller) =>
    summariseJobs(latestJobs(catalog, { limit: ENDED_JOBS_SHOWN_MAX }), catalog, caller),
  activity: ({ catalog }, caller, { activity }) => activityFor(catalog, caller, activity),
  vitals: (_services, _caller, { vitals }) => vitals,
};

function eventsChangedBy(entry: Entry): (keyof Events)[] {
  if (entry.kind !== 'setting' || isNameKey(entry.key)) return ['datasets', 'jobs'];
  return targetOfShareKey(entry.key) || isPeopleKey(entry.key)
    ? ['datasets', 'jobs', 'activity']
    : ['cluster'];
}

export function serverSentEvents(
  services: ClusterServices,
  vitals: VitalsFeed,
  caller: Caller,
): AsyncIterable<string> {
  const { cluster, catalog, jobs } = services;
  const live: Live = { activity: { jobs: [], pcs: [] }, vitals: {} };
  return latestByKey((post) => {
    const send = (name: keyof Events): void =>
      post(
        name,
        () => `event: ${name}\ndata: ${JSON.stringify(EVENT_RULES[name](services, caller, live))}\n\n`,
      );
    for (const name of Object.keys(EVENT_RULES)) send(name as keyof Events);
    return [
      cluster.onView(() => send('cluster')),
      catalog.onEntry((entry) => eventsChangedBy(entry).forEach(send)),
      jobs.watch((activity) => {
        live.activity = activity;
        send('activity');
      }),
      vitals.watch((all) => {
        live.vitals = all;
        send('vitals');
      }),
    ];
  }, caller.signal);
}

/** One line of JSON for each change in a job's progress, until it ends. */
export async function* followJob(
  { catalog, jobs }: ClusterServices,
  job: JobEntry,
  caller: Caller,
): AsyncGenerator<string> {
  const line = (followed: Followed): string => `${JSON.stringify(followed)}\n`;
  const updates = latestByKey((post) => {
    const checkEnded = (): void => {
      if (catalog.hasEnded(job.id)) post('job', () => '');
    };
    checkEnded();
    return [
      catalog.onEntry(checkEnded),
      jobs.watch((activity) => {
        const progress = activityFor(catalog, caller, activity).jobs.find(({ id }) => id === job.id);
        if (progress) post('job', () => line({ progress }));
      }),
    ];
  }, caller.signal);
  for await (const update of updates) {
    if (catalog.outcome(job.id))
      return yield line({ ended: await summariseJob({ catalog, jobs }, job, caller) });
    yield update;
  }
}
