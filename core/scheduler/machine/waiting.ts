import { resumptionText } from '../../cluster/resumption.ts';
import type { NodeId, Reason } from '../../cluster/types.ts';
import type { Problem } from '../../errors.ts';
import { eligibleWorkers, hasPlatformFor, runsPrograms } from './eligible-workers.ts';
import { absentEssential, holdersOf } from './queue.ts';
import {
  freeSlots,
  isOnline,
  nameOf,
  widthOf,
  type JobState,
  type WorkerState,
  type Schedule,
} from './state.ts';
import type { Unreadable } from '../submission.ts';

const NAMES_SHOWN_MAX = 6;

function listed(schedule: Schedule, nodes: readonly NodeId[], type: 'conjunction' | 'disjunction'): string {
  const names = [...new Set(nodes)].map((node) => nameOf(schedule, node)).sort();
  const others = names.length - NAMES_SHOWN_MAX;
  const shown = others > 1 ? [...names.slice(0, NAMES_SHOWN_MAX), `${others} others`] : names;
  return new Intl.ListFormat('en-GB', { type }).format(shown);
}

/** Why nothing, or not all, of a job can run now. */
export function whyWaiting(schedule: Schedule, job: JobState): Problem | null {
  if (job.concluding) return { code: 'saving-result', message: 'Saving the result on the PCs that keep it.' };
  if (schedule.now < schedule.listenUntil) {
    return { code: 'new-master', message: 'Waiting for the PCs to tell the new master what they have done.' };
  }
  const eligible = [...eligibleWorkers(schedule, job)];
  if (eligible.length === 0) return whyNoPc(schedule, job);
  const absent = absentEssential(schedule, job) ?? job.queue.absent.values().next().value;
  if (absent) return whyAbsent(schedule, job, absent);
  const held = [...job.withFailureHistory].find(
    (task) => task.needed && task.failureHistory!.heldUntil > schedule.now,
  );
  if (held) {
    const pcs = listed(
      schedule,
      held.failureHistory!.deaths.map(({ node }) => node),
      'conjunction',
    );
    const { kind, stage } = held.phase;
    const task = `${stage === undefined ? kind : `stage ${stage + 1}`} task ${held.index}`;
    const minutes = Math.ceil((held.failureHistory!.heldUntil - schedule.now) / 60_000);
    const message = `Holding back ${task}, because ${pcs} went down while running it. It is tried again in ${minutes} min. Cancel the job if it is the cause.`;
    return { code: 'task-held', message, detail: { task, pcs, minutes } };
  }
  if (job.unreachable && job.unreachable.until > schedule.now) {
    const pc = nameOf(schedule, job.unreachable.node);
    const message = `Waiting for map output from ${pc}, which other PCs cannot reach. If this goes on, run labreduce doctor there.`;
    return { code: 'output-unreachable', message, detail: { pc } };
  }
  if (job.running.size > 0) return whyInstalling(schedule, job);
  if (
    job.starvedSince !== null ||
    eligible.every((node) => freeSlots(schedule.workers.get(node)!) < widthOf(job))
  ) {
    const running = schedule.workers.values().flatMap((worker) => worker.running);
    const jobs = new Set(running.map((attempt) => attempt.job)).size;
    const message = `Waiting for a free slot: ${jobs === 1 ? 'another job is' : `${jobs} other jobs are`} using them.`;
    return { code: 'slots-busy', message, detail: { jobs } };
  }
  if (!job.plan.stages && job.maps.needed === 0)
    return { code: 'shuffling', message: 'Moving map output to the reducers.' };
  return { code: 'slots-busy-nearby', message: 'Waiting for a free slot on a PC that suits its next task.' };
}

function whyInstalling(schedule: Schedule, job: JobState): Problem | null {
  if (!job.entry.environment) return null;
  const nodes = [...job.running].map(({ record }) => record.node);
  if (!nodes.every((node) => schedule.members.get(node)?.installing)) return null;
  const pcs = listed(schedule, nodes, 'conjunction');
  const message = `Installing the job's packages on ${pcs}. Each PC does that once.`;
  return { code: 'installing-packages', message, detail: { pcs } };
}

export function whyUnreadable(schedule: Schedule, reason: Unreadable): Problem {
  const pc = nameOf(schedule, schedule.self);
  if (reason === 'plan-unknown') {
    const message = `Waiting for the master, ${pc}, to be updated: this job came from a newer LabReduce.`;
    return { code: 'master-needs-update', message, detail: { pc } };
  }
  const message = "Waiting for the master to hear of this job's input. Switch on the PC that stored it.";
  return { code: 'input-unknown', message };
}

function whyAbsent(schedule: Schedule, job: JobState, chunkId: string): Problem {
  const holders = [...holdersOf(schedule, job, chunkId), ...(job.chunks.get(chunkId)?.homes ?? [])];
  const away = holders.filter((node) => !isOnline(schedule, node));
  if (away.length > 0) {
    const pcs = listed(schedule, away, 'disjunction');
    const message = `Waiting for ${pcs}, where some of the job's data is stored.`;
    return { code: 'holders-offline', message, detail: { pcs } };
  }
  const pcs = listed(schedule, holders, 'conjunction');
  const message = `Waiting for a good copy of some of the job's data: none could be read from ${pcs}. If this goes on, store the input again.`;
  return { code: 'no-good-copy', message, detail: { pcs } };
}

function whyNoPc(schedule: Schedule, job: JobState): Problem {
  const [excluded] = job.excluded.values();
  if (excluded) return excluded.problem;
  const unheard = [...schedule.members.values()].filter(
    ({ id, online }) => online && !schedule.workers.get(id)?.joined,
  );
  if (unheard.length > 0) {
    const pcs = listed(
      schedule,
      unheard.map(({ id }) => id),
      'conjunction',
    );
    return {
      code: 'pcs-connecting',
      message: `Waiting for ${pcs} to report to the master.`,
      detail: { pcs },
    };
  }
  const able = [...schedule.workers.values()].filter(({ capacity }) =>
    capacity.engines.includes(job.entry.engine),
  );
  if (able.length === 0) {
    const message = 'Waiting for a PC with the version of LabReduce that this job came from. Update the PCs.';
    return { code: 'pcs-need-update', message };
  }
  const fitting = able.filter(({ capacity }) => hasPlatformFor(capacity, job.entry));
  if (fitting.length === 0) {
    const platform = job.entry.platform!;
    const message = `Waiting for an up-to-date ${platform} PC, which the job's programs are for. For other PCs, submit it with --platform.`;
    return { code: 'no-pc-of-platform', message, detail: { platform } };
  }
  const allowed = fitting.filter(({ capacity }) => !runsPrograms(job.entry) || capacity.allowsPrograms);
  const hasSlots = ({ capacity }: WorkerState): boolean => capacity.slots > 0;
  if (allowed.length === 0 || (!allowed.some(hasSlots) && fitting.some(hasSlots))) {
    const message =
      'Waiting for a PC that may run programs. `labreduce doctor` on a PC says what its sandbox needs.';
    return { code: 'programs-not-allowed', message };
  }
  const cores = widthOf(job);
  if (cores > 1 && allowed.every(({ capacity }) => capacity.slots < cores)) {
    const message = `Waiting for a PC with ${cores} slots, which each run takes.`;
    return { code: 'no-pc-wide-enough', message, detail: { cores } };
  }
  const quarantine = allowed.map(({ id }) => schedule.reputations.get(id)?.quarantine).find(Boolean);
  if (quarantine) return quarantine.problem;
  return whyResting(schedule, allowed);
}

/** Of the reasons that these PCs give, the one that is likely to end first. */
function whyResting(schedule: Schedule, able: WorkerState[]): Problem {
  const willing = able.filter(({ capacity }) => capacity.slots > 0);
  const givingWay = (...reasons: Reason[]): string => {
    // A PC of an older version gives no reason.
    const ids = willing.flatMap(({ id, capacity }) =>
      capacity.availability === 'in-use' && reasons.includes(schedule.members.get(id)?.reason ?? 'person')
        ? [id]
        : [],
    );
    return listed(schedule, ids, 'disjunction');
  };
  let pcs = givingWay('person', 'busy');
  if (pcs) return { code: 'pcs-in-use', message: `Waiting until nobody is using ${pcs}.`, detail: { pcs } };
  pcs = givingWay('low-memory');
  if (pcs)
    return { code: 'pcs-low-memory', message: `Waiting for memory to come free on ${pcs}.`, detail: { pcs } };
  const [first] = willing
    .map(({ id }) => schedule.members.get(id))
    .flatMap((member) => (member?.resumes ? [{ ...member, resumes: member.resumes }] : []))
    .sort((a, b) => a.resumes.inMinutes - b.resumes.inMinutes || a.name.localeCompare(b.name));
  if (first) {
    const { name: pc, reason, resumes } = first;
    const [waitMs, time] = [resumes.inMinutes * 60_000, resumes.time];
    const then = `${pc} resumes work ${resumptionText(resumes)}.`;
    return reason === 'outside-hours'
      ? {
          code: 'pcs-outside-hours',
          message: `Waiting for working hours. ${then}`,
          detail: { pc, waitMs, time },
        }
      : {
          code: 'pcs-paused-for-now',
          message: `Waiting for a pause to end. ${then}`,
          detail: { pc, waitMs, time },
        };
  }
  pcs = givingWay('on-battery');
  if (pcs)
    return { code: 'pcs-on-battery', message: `Waiting for ${pcs} to be plugged in.`, detail: { pcs } };
  const message =
    'Waiting for a PC to work on it: each one that is on is paused, is being drained or has no slots.';
  return { code: 'pcs-paused', message };
}
