import type { PcSummary } from '../../../core/api/contract/calls.ts';
import type { Reason, Resumption } from '../../../core/cluster/types.ts';
import type { Activity, PcActivity } from '../../../core/scheduler/types.ts';

export type PcState =
  | 'needs-update'
  | 'off'
  | 'waiting'
  | 'outdated'
  | 'removed'
  | 'benched'
  | 'draining'
  | 'paused'
  | 'in-use'
  | 'outside-hours'
  | 'on-battery'
  | 'low-memory'
  | 'busy'
  | 'sleeping'
  | 'stores-only'
  | 'installing'
  | 'disk-low'
  | 'working'
  | 'ready';

const STATES_BY_REASON: Partial<Record<Reason, PcState>> = {
  'outside-hours': 'outside-hours',
  'on-battery': 'on-battery',
  'low-memory': 'low-memory',
  busy: 'busy',
  sleeping: 'sleeping',
};

export const takesTasks = (state: PcState): boolean =>
  ['ready', 'working', 'installing', 'disk-low'].includes(state);

/** When the PC will work again, if that needs nobody to act. */
export function resumptionOf(pc: PcSummary, state: PcState): Resumption | null {
  return (pc.slots > 0 && (state === 'outside-hours' || state === 'paused') && pc.resumes) || null;
}

export const isRunning = (activity: PcActivity | undefined): boolean =>
  activity !== undefined && (activity.shuffling > 0 || activity.slots.some(Boolean));

/** The one state to show for a PC: of those that apply, the most important to its admin. */
export function pcState(pc: PcSummary, activity: PcActivity | undefined): PcState {
  if (!pc.compatible) return 'needs-update';
  if (!pc.online) return 'off';
  if (pc.admission && pc.admission !== 'member') return pc.admission;
  if (activity?.benched) return 'benched';
  if (pc.draining) return 'draining';
  if (pc.availability !== 'free') return (pc.reason && STATES_BY_REASON[pc.reason]) ?? pc.availability;
  if (pc.slots === 0) return 'stores-only';
  if (pc.installing) return 'installing';
  if (pc.diskLow) return 'disk-low';
  return isRunning(activity) ? 'working' : 'ready';
}

const indexes = new WeakMap<Activity, Map<string, PcActivity>>();

/** Every tile asks this at every report, so a report is indexed once. */
export function activityOf(activity: Activity, id: string): PcActivity | undefined {
  if (!indexes.has(activity)) indexes.set(activity, new Map(activity.pcs.map((pc) => [pc.node, pc])));
  return indexes.get(activity)!.get(id);
}
