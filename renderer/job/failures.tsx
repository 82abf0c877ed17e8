import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JobSummary } from '../../core/api/calls.ts';
import type { JobDetail } from '../../core/scheduler/types.ts';
import { pcName } from '../api/live.ts';
import { formatList } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { editJob } from '../workbench/actions.ts';
import { FailureCard } from './failure-card.tsx';
import { groupFailures, type FailureGroup } from './failure-groups.ts';

const CARDS_MAX = 10;
const NAMES_MAX = 4;

function attemptsNote({ count, nodes }: FailureGroup): string | undefined {
  if (nodes.length === 0) return undefined;
  const pcs =
    nodes.length > NAMES_MAX ? t('count.pcs', { count: nodes.length }) : formatList(nodes.map(pcName));
  return t('failure.attempts', { count, pcs });
}

export function Failures({ job, detail }: { job: JobSummary; detail: JobDetail | undefined }): ReactNode {
  const failed = groupFailures([{ failure: job.failure ?? undefined }, ...(detail?.attempts ?? [])]);
  const skipped = groupFailures((detail?.tally.skipped ?? []).map((failure) => ({ failure })));
  const cards = [
    ...failed.map((group) => ({ ...group, note: attemptsNote(group) })),
    ...skipped.map((group) => ({ ...group, note: t('failure.skipped', { count: group.count }) })),
  ];
  return cards.slice(0, CARDS_MAX).map(({ failure, records, note }, index) => {
    const fatal = index === 0 && job.failure !== null;
    return (
      <FailureCard key={index} failure={failure} records={records} note={note} tone={fatal ? 'bad' : 'warn'}>
        {(fatal || failure.at) && (
          <Button look={fatal ? 'primary' : undefined} icon={Wrench} act={() => editJob(job, failure.at)}>
            {t('failure.fix')}
          </Button>
        )}
      </FailureCard>
    );
  });
}
