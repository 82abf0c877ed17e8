import type { Problem } from '../../../errors.ts';
import type { Activity } from '../../../scheduler/types.ts';
import type { Catalog } from '../../../storage/types.ts';
import { canReadJob, type Viewer } from './visibility.ts';

/** A benched PC's last error comes from anybody's job, and may quote a record. */
function withoutError(problem: Problem | null): Problem | null {
  if (problem?.code !== 'benched') return problem;
  const pc = String(problem.detail?.pc);
  const message = `${pc} is benched: it failed tasks that then succeeded on other PCs. An administrator can see why.`;
  return { code: 'benched-see-admin', message, detail: { pc } };
}

/** Of another person's job, only the progress is left. */
export function activityFor(catalog: Catalog, viewer: Viewer, activity: Activity): Activity {
  if (viewer.admin) return activity;
  return {
    jobs: activity.jobs.map((job) => ({
      ...job,
      waiting: canReadJob(catalog, viewer, catalog.job(job.id)) ? withoutError(job.waiting) : null,
    })),
    pcs: activity.pcs.map((pc) => ({ ...pc, benched: withoutError(pc.benched) })),
  };
}
