// A job's failures and skipped records, grouped by cause,
// with a card for each that quotes the code and the record.
import { Download, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import type { JobDetail } from '../../../core/scheduler/types.ts';
import { streamUrl } from '../../api/client.ts';
import { pcName } from '../../api/live.ts';
import { formatList } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Notice } from '../../parts/display.tsx';
import { editJob, fixRuns } from '../../workbench/actions.ts';
import { canRetry } from '../runs/run-states.ts';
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

/** The cards describe only the first skipped records, so this gives their number and the whole list. */
export function SkipsNotice({ job, detail }: { job: JobSummary; detail: JobDetail }): ReactNode {
  const { skipCount: count, skipped = [] } = detail.tally;
  if (count === 0) return null;
  const save = (
    <a className="button" href={streamUrl('skips', { id: job.id })} download={`${job.name} skipped.jsonl`}>
      <Download aria-hidden />
      {t('job.saveSkips')}
    </a>
  );
  return (
    <Notice tone="warn" action={save}>
      {count > skipped.length
        ? t('job.skipsShown', { count, shown: skipped.length })
        : t('job.skipped', { count })}
    </Notice>
  );
}

export function Failures({ job, detail }: { job: JobSummary; detail: JobDetail | undefined }): ReactNode {
  const failed = groupFailures([{ failure: job.failure ?? undefined }, ...(detail?.attempts ?? [])]);
  const { skipped: firstSkips = [], skipCount = 0 } = detail?.tally ?? {};
  const skipped = groupFailures(firstSkips.map((failure) => ({ failure })));
  // A count of only the first records would read as the whole.
  const isWhole = firstSkips.length === skipCount;
  const cards = [
    ...failed.map((group) => ({ ...group, note: attemptsNote(group) })),
    ...skipped.map((group) => ({
      ...group,
      note: isWhole ? t('failure.skipped', { count: group.count }) : undefined,
    })),
  ];
  return cards.slice(0, CARDS_MAX).map(({ failure, records, note }, index) => {
    const fatal = index === 0 && job.failure !== null;
    return (
      <FailureCard key={index} failure={failure} records={records} note={note} tone={fatal ? 'bad' : 'warn'}>
        {(fatal || failure.at) && (
          <Button
            look={fatal ? 'primary' : undefined}
            icon={Wrench}
            act={() => (canRetry(job) ? fixRuns(job) : editJob(job, failure))}
          >
            {t('failure.fix')}
          </Button>
        )}
      </FailureCard>
    );
  });
}
