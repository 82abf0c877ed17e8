// Collects the feed's events, whichever page is open.
import { create } from 'zustand';
import type { ClusterSummary, JobSummary } from '../../../core/api/contract/calls.ts';
import { call } from '../../api/client.ts';
import { hasArrived, pcName, useLive, useLiveFigures } from '../../api/live.ts';
import { clusterEvents, joinCodeEvents, jobEvents, activityEvents, type FeedEvent } from './feed-events.ts';

const KEPT_MAX = 40;
/** Backup attempts come in dozens at the end of a phase, and would push rarer events out of the feed. */
const BACKUP_ATTEMPTS_MAX = 4;
/** A change of join code drops every connection. After this long, the PCs have reconnected. */
const RECONNECTED_MS = 20_000;

export const useFeed = create<{ entries: (FeedEvent & { id: number; at: number })[] }>(() => ({
  entries: [],
}));

export const useSawEnd = (id: string | undefined): boolean =>
  useFeed(({ entries }) =>
    entries.some(({ job, kind }) => job !== undefined && job === id && kind !== 'running'),
  );

let lastId = 0;
const knownJobs = new Map<string, JobSummary['state']>();
let catchUps = 0;
/** The room as it was before a change of code, while the PCs reconnect. */
let held: { before: ClusterSummary; timer: ReturnType<typeof setTimeout> } | undefined;

function record(events: FeedEvent[]): void {
  if (events.length === 0) return;
  const fresh = events.map((event) => ({ ...event, id: ++lastId, at: Date.now() })).reverse();
  let backupAttempts = 0;
  const entries = [...fresh, ...useFeed.getState().entries].filter(
    ({ kind }) => kind !== 'backupAttempt' || ++backupAttempts <= BACKUP_ATTEMPTS_MAX,
  );
  useFeed.setState({ entries: entries.slice(0, KEPT_MAX) });
}

function followCluster(before: ClusterSummary, after: ClusterSummary): void {
  const changes = joinCodeEvents(before, after);
  if (changes.length === 0) return held ? undefined : record(clusterEvents(before, after));
  record(changes);
  clearTimeout(held?.timer);
  const earlier = held?.before ?? before;
  const release = (): void => {
    held = undefined;
    const { cluster } = useLive.getState();
    const isRemoved = (pc: string): boolean => after.codeChange!.removed.some(({ id }) => id === pc);
    const pcs = cluster.pcs.filter(({ id, online }) => online || !isRemoved(id));
    record(clusterEvents(earlier, { ...cluster, pcs }));
  };
  held = { before: earlier, timer: setTimeout(release, RECONNECTED_MS) };
}

function followJobs(): void {
  const { jobs, cluster } = useLive.getState();
  const events = jobEvents(knownJobs, jobs, { self: cluster.self, catchingUp: catchUps > 0 });
  for (const { job, kind } of events) knownJobs.set(job!, kind as JobSummary['state']);
  record(events);
}

/** Far more than the live list shows, since older jobs move up into that when others are forgotten. */
const REMEMBERED_JOBS_MAX = 5000;

/** Waits until the node has caught up with its master, so that old jobs are not reported as new. */
async function catchUp(): Promise<void> {
  catchUps++;
  const jobs = await call('jobs', { limit: REMEMBERED_JOBS_MAX }).catch(() => useLive.getState().jobs);
  for (const { id, state } of jobs) if (!knownJobs.has(id)) knownJobs.set(id, state);
  catchUps--;
  followJobs();
}

useLive.subscribe((after, before) => {
  if (!hasArrived(after)) return;
  if (!hasArrived(before)) return void catchUp();
  if (after.session !== before.session || after.cluster.master !== before.cluster.master) void catchUp();
  if (after.cluster !== before.cluster) followCluster(before.cluster, after.cluster);
  if (after.jobs !== before.jobs) followJobs();
});
useLiveFigures.subscribe((after, before) => {
  if (after.activity === before.activity || !hasArrived(useLive.getState())) return;
  record(activityEvents(before.activity, after.activity, pcName));
});
