import type { AttemptRecord } from '../../core/scheduler/types.ts';
import { t } from '../i18n/index.ts';

export function taskName({ kind, stage, task }: Pick<AttemptRecord, 'kind' | 'stage' | 'task'>): string {
  return stage === undefined
    ? t(`task.${kind}`, { number: task })
    : t('task.staged', { stage: stage + 1, number: task });
}
