import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ClusterSummary } from '../../core/api/contract/calls.ts';
import type { Activity } from '../../core/scheduler/types.ts';
import { useAdmission, useLive, useLiveFigures } from '../api/live.ts';
import { compareNames, formatDuration } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { JOB_TONES } from '../job/job-badge.tsx';
import { PhaseBars, progressSentence, useProgress } from '../job/progress.tsx';
import { failedRunsOf } from '../job/runs/run-states.ts';
import { ToneIcon, type Tone } from '../parts/display.tsx';
import { jobName } from '../people/ownership.ts';
import { useSawEnd } from './feed/feed-store.ts';
import { activityOf, pcState, resumptionOf, takesTasks } from './pc/pc-state.ts';
import { resumeSentence } from './pc/resume-text.ts';

function restingSentence({ pcs }: ClusterSummary, activity: Activity): string {
  const states = pcs.map((pc) => ({ pc, state: pcState(pc, activityOf(activity, pc.id)) }));
  const { ready = [], resting = [] } = Object.groupBy(states, ({ state }) =>
    takesTasks(state) ? 'ready' : 'resting',
  );
  const slots = t('count.slots', { count: ready.reduce((sum, { pc }) => sum + pc.slots, 0) });
  if (resting.length === 0) return t('map.allReady', { count: pcs.length, slots });
  const reasons = [...Map.groupBy(resting, ({ state }) => state)]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([state, { length }]) => {
      const words = t(`pcState.${state}`).toLowerCase();
      return pcs.length === 1 ? words : t('map.inState', { state: words, pcs: length });
    })
    .join(' · ');
  const [first] = resting
    .flatMap(({ pc, state }) => (resumptionOf(pc, state) ? [pc] : []))
    .sort((a, b) => a.resumes!.inMinutes - b.resumes!.inMinutes || compareNames(a.name, b.name));
  const sentence = t(ready.length > 0 ? 'map.someReady' : 'map.noneReady', {
    ready: ready.length,
    count: pcs.length,
    slots,
    reasons,
  });
  return first ? `${sentence} ${resumeSentence(first.name, first.resumes!)}` : sentence;
}

/** The one sentence above the map. It follows the oldest running job, one's own first, and then says how that ended. */
export function Headline(): ReactNode {
  const cluster = useLive((live) => live.cluster);
  const admission = useAdmission();
  const jobs = useLive((live) => live.jobs);
  const running = jobs
    .filter(({ state }) => state === 'running')
    .sort((a, b) => Number(b.mine) - Number(a.mine) || a.at - b.at);
  const [followed, setFollowed] = useState<string>();
  if (running[0] && running[0].id !== followed) setFollowed(running[0].id);
  // While a PC catches up, an old job may seem to run for a moment.
  const sawEnd = useSawEnd(followed);
  const job = jobs.find(({ id, state }) => id === followed && (state === 'running' || sawEnd));
  const resting = useLiveFigures(({ activity }) => restingSentence(cluster, activity));
  const allReady = useLiveFigures(({ activity }) =>
    cluster.pcs.every((pc) => takesTasks(pcState(pc, activityOf(activity, pc.id)))),
  );
  const progress = useProgress(followed);

  let said: [Tone, string] = [allReady ? 'good' : 'warn', resting];
  if (admission !== 'member') said = [admission === 'waiting' ? 'warn' : 'bad', t(`admission.${admission}`)];
  else if (cluster.master === null) said = ['warn', t('map.electing')];
  else if (job?.state === 'running')
    said = [progress?.waiting ? 'warn' : 'busy', progressSentence(jobName(job), progress)];
  else if (job) {
    const failed = failedRunsOf(job);
    const facts = { name: jobName(job), time: formatDuration(job.durationMs ?? 0) };
    const ending = failed ? t('map.runsFailed', { ...facts, ...failed }) : t(`map.${job.state}`, facts);
    // A job that ended long ago must not hide that the room has stopped since.
    said = allReady
      ? [JOB_TONES[job.state], ending]
      : [job.state === 'failed' ? 'bad' : 'warn', `${ending} · ${resting}`];
  }
  return (
    <header className="headline" data-tone={said[0]}>
      <ToneIcon tone={said[0]} />
      <h1 className={said[1].length > 60 ? 'grow long' : 'grow'} title={said[1]}>
        {said[1]}
      </h1>
      {running.length > 1 && <Link href="/jobs">{t('map.moreJobs', { count: running.length - 1 })}</Link>}
      {job?.state === 'running' && progress && <PhaseBars job={job} progress={progress} />}
      {job && !job.hidden && (
        <Link href={`/jobs/${job.id}`} className={job.state === 'succeeded' ? 'button primary' : 'button'}>
          {t(job.state === 'succeeded' ? 'map.openResult' : 'map.openJob')}
        </Link>
      )}
    </header>
  );
}
