// The list of recent events beside the map.
// The node sends state, not events, so feed-events.ts finds them by comparing each state with the last.
import {
  Ban,
  CircleAlert,
  CircleCheck,
  CopyPlus,
  Crown,
  KeyRound,
  Play,
  Plug,
  Shield,
  Trash2,
  Unplug,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatClock } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { taskName } from '../../job/task-name.ts';
import { Card, type Tone } from '../../parts/display.tsx';
import { useFeed } from './feed-store.ts';
import type { FeedEvent } from './feed-events.ts';

const LOOKS: Record<FeedEvent['kind'], [LucideIcon, Tone]> = {
  joined: [Plug, 'good'],
  returned: [Plug, 'good'],
  lost: [Unplug, 'bad'],
  removed: [Trash2, 'warn'],
  codeChanged: [KeyRound, 'plain'],
  master: [Crown, 'busy'],
  backup: [Shield, 'plain'],
  backupAttempt: [CopyPlus, 'warn'],
  benched: [Ban, 'warn'],
  running: [Play, 'busy'],
  succeeded: [CircleCheck, 'good'],
  failed: [CircleAlert, 'bad'],
  cancelled: [Ban, 'plain'],
};

export function Feed(): ReactNode {
  const { entries } = useFeed();
  return (
    <Card title={t('map.feed')} className="feed">
      <div role="log" aria-label={t('map.feed')} tabIndex={0}>
        {entries.length === 0 && <p className="muted">{t('map.feedEmpty')}</p>}
        {entries.map(({ id, at, kind, name, task, failedRuns, hidden }) => {
          const [Icon, tone] = LOOKS[kind];
          return (
            <div key={id} className="feed-entry">
              <Icon className={`tone-icon ${tone}`} />
              <span className="grow">
                {failedRuns
                  ? t('happening.runsFailed', { name, ...failedRuns })
                  : t(`happening.${kind}`, {
                      name: hidden ? t('share.jobOf', { name }) : name,
                      task: task && taskName(task),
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
