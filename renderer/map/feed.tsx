import {
  Ban,
  CircleAlert,
  CircleCheck,
  CopyPlus,
  Crown,
  Play,
  Plug,
  Shield,
  Unplug,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { hasArrived, pcName, useLive, usePulse } from '../api/live.ts';
import { formatClock } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Card, type Tone } from '../parts/display.tsx';
import { clusterHappenings, jobHappenings, workHappenings, type Happening } from './happenings.ts';

const KEPT_MAX = 40;
/** They come in dozens at the end of a phase, and would push out rarer news. */
const BACKUP_ATTEMPTS_MAX = 4;

const LOOKS: Record<Happening['kind'], [LucideIcon, Tone]> = {
  joined: [Plug, 'good'],
  returned: [Plug, 'good'],
  lost: [Unplug, 'bad'],
  master: [Crown, 'busy'],
  backup: [Shield, 'plain'],
  backupAttempt: [CopyPlus, 'warn'],
  benched: [Ban, 'warn'],
  running: [Play, 'busy'],
  succeeded: [CircleCheck, 'good'],
  failed: [CircleAlert, 'bad'],
  cancelled: [Ban, 'plain'],
};

const useFeed = create<{ entries: (Happening & { id: number; at: number })[] }>(() => ({ entries: [] }));
let lastId = 0;

function record(happenings: Happening[]): void {
  if (happenings.length === 0) return;
  const fresh = happenings.map((happening) => ({ ...happening, id: ++lastId, at: Date.now() })).reverse();
  let backupAttempts = 0;
  const entries = [...fresh, ...useFeed.getState().entries].filter(
    ({ kind }) => kind !== 'backupAttempt' || ++backupAttempts <= BACKUP_ATTEMPTS_MAX,
  );
  useFeed.setState({ entries: entries.slice(0, KEPT_MAX) });
}

// The feed fills whichever page is open.
useLive.subscribe((after, before) => {
  if (!hasArrived(before)) return;
  if (after.cluster !== before.cluster) record(clusterHappenings(before.cluster, after.cluster));
  if (after.jobs !== before.jobs) record(jobHappenings(before.jobs, after.jobs));
});
usePulse.subscribe((after, before) => {
  if (after.activity === before.activity || !hasArrived(useLive.getState())) return;
  record(workHappenings(before.activity, after.activity, pcName));
});

export function Feed(): ReactNode {
  const { entries } = useFeed();
  return (
    <Card title={t('map.feed')} className="feed">
      <div role="log" aria-label={t('map.feed')} tabIndex={0}>
        {entries.length === 0 && <p className="muted">{t('map.feedEmpty')}</p>}
        {entries.map(({ id, at, kind, name, task }) => {
          const [Icon, tone] = LOOKS[kind];
          return (
            <div key={id} className="feed-entry">
              <Icon className={`tone-icon ${tone}`} />
              <span className="grow">
                {t(`happening.${kind}`, {
                  name,
                  task: task && t(`task.${task.kind}`, { number: task.number }),
                })}
              </span>
              <time>{formatClock(at)}</time>
            </div>
          );
        })}
      </div>
    </Card>
  );
}
