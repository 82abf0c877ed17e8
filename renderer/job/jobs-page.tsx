import { History, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useLive } from '../api/live.ts';
import { formatDate, formatDuration } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Empty } from '../parts/display.tsx';
import { ListPage } from '../parts/list-page.tsx';
import { SampleButton } from '../workbench/drop-anywhere.tsx';
import { inputsText, JobBadge, ownerText } from './job-badge.tsx';

export function JobsPage(): ReactNode {
  const jobs = useLive((live) => live.jobs);
  const newJob = (
    <Link href="/new" className="button">
      <Plus />
      {t('nav.new')}
    </Link>
  );
  return (
    <ListPage
      title={t('nav.jobs')}
      tools={newJob}
      items={jobs}
      textOf={(job) => [job.name, job.id, job.owner.name, inputsText(job)].join(' ')}
      headings={[
        t('job.job'),
        t('job.state'),
        t('job.input'),
        t('job.owner'),
        t('job.started'),
        t('job.took'),
      ]}
      empty={
        <Empty icon={History} title={t('job.noneTitle')} text={t('job.noneText')}>
          <SampleButton />
          {newJob}
        </Empty>
      }
    >
      {(job) => (
        <tr key={job.id}>
          <td>
            <Link href={`/jobs/${job.id}`}>{job.name}</Link>
          </td>
          <td>
            <JobBadge job={job} />
          </td>
          <td>{inputsText(job)}</td>
          <td>{ownerText(job)}</td>
          <td>{formatDate(job.at)}</td>
          <td>{job.durationMs !== null && formatDuration(job.durationMs)}</td>
        </tr>
      )}
    </ListPage>
  );
}
