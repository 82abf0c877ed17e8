import { mutate } from 'swr';
import { create } from 'zustand';
import type { Events, Session } from '../../core/api/contract/calls.ts';
import type { Admission } from '../../core/cluster/types.ts';
import type { Problem } from '../../core/errors.ts';
import { call, post, token } from './client.ts';
import { signOut } from './identity.ts';

const RETRY_MS = 500;

interface Live extends Pick<Events, 'cluster' | 'datasets' | 'jobs'> {
  /** `locked`: the node is there, but does not accept this window's token. */
  link: 'connecting' | 'open' | 'reconnecting' | 'locked';
  session: Session;
}

/** State that seldom changes. The pages are shown only once all of it has arrived. */
export const useLive = create<Live>(() => ({ link: 'connecting' }) as Live);

/** State that changes many times a second. Canvases read it directly, and components select small parts. */
export const useLiveFigures = create<Pick<Events, 'activity' | 'vitals'>>(() => ({
  activity: { jobs: [], pcs: [] },
  vitals: {},
}));

// A dataset keeps its id when files are appended, so the answers that are kept about it go stale.
useLive.subscribe(({ datasets }, { datasets: earlier }) => {
  if (datasets === earlier || !earlier) return;
  const counts = new Map(earlier.map(({ id, chunkCount }) => [id, chunkCount]));
  for (const { id, chunkCount } of datasets) {
    if ((counts.get(id) ?? chunkCount) !== chunkCount)
      void mutate((key) => Array.isArray(key) && key[1]?.dataset === id, undefined);
  }
});

export function hasArrived({ session, cluster, datasets, jobs }: Partial<Live>): boolean {
  return Boolean(session && cluster && datasets && jobs);
}

function streamEvents(session: Session): Promise<void> {
  const events = new EventSource(`/api/events?${new URLSearchParams({ token })}`);
  for (const name of ['cluster', 'datasets', 'jobs']) {
    events.addEventListener(name, ({ data }) => useLive.setState({ [name]: JSON.parse(data) }));
  }
  for (const name of ['activity', 'vitals']) {
    events.addEventListener(name, ({ data }) => useLiveFigures.setState({ [name]: JSON.parse(data) }));
  }
  events.onopen = () => {
    useLive.setState({ link: 'open', session });
    void mutate(() => true);
  };
  return new Promise((resolve) => {
    events.onerror = () => resolve(events.close());
  });
}

/** Keeps both stores in step with the node, through its restarts. */
export async function followNode(): Promise<void> {
  for (;;) {
    const response = await post('session', {}).catch(() => null);
    if (response?.status === 401 || response?.status === 403) {
      const { code } = (await response.json().catch(() => ({}))) as Partial<Problem>;
      return code === 'session-ended' ? signOut('ended') : useLive.setState({ link: 'locked' });
    }
    const pause = new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    // A stream also ends when the PC changes clusters, and that is no cause for a warning.
    if (response?.ok) await response.json().then(streamEvents, () => {});
    else useLive.setState({ link: 'reconnecting' });
    await pause;
  }
}

/** No event tells of a change to the list of people, or to a quota. */
export async function refreshSession(): Promise<void> {
  const session = await call('session', {}).catch(() => useLive.getState().session);
  const stable = (given: Session): string => JSON.stringify({ ...given, usedBytes: 0 });
  if (stable(session) !== stable(useLive.getState().session)) useLive.setState({ session });
}

export function useAdmission(): Admission {
  return useLive(({ cluster }) => cluster.pcs.find(({ id }) => id === cluster.self)?.admission ?? 'member');
}

/** Each person has their own names, so only these can stand in a new name's way. */
export const ownDatasets = (): Events['datasets'] => useLive.getState().datasets.filter(({ mine }) => mine);

export function pcName(id: string): string {
  return useLive.getState().cluster.pcs.find((pc) => pc.id === id)?.name ?? id.slice(-6);
}
