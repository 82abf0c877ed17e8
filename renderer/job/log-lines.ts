import type { AttemptRecord, JobDetail } from '../../core/scheduler/types.ts';

/** All that one attempt logged. The detail of a very large job may have no record of the attempt. */
export interface AttemptLog {
  id: string;
  node: string;
  record: AttemptRecord | undefined;
  lines: string[];
}

const KINDS: (AttemptRecord['kind'] | undefined)[] = ['sample', 'map', 'reduce', undefined];

/** In the order of their tasks. A piece of a log may end in the middle of a line. */
export function logsByTask({ logs, attempts }: Pick<JobDetail, 'logs' | 'attempts'>): AttemptLog[] {
  const records = new Map(attempts.map((attempt) => [attempt.id, attempt]));
  return [...Map.groupBy(logs, ({ attempt }) => attempt)]
    .map(([id, pieces]) => {
      const text = pieces.map((piece) => piece.text).join('');
      return {
        id,
        node: pieces[0]!.node,
        record: records.get(id),
        lines: text.replace(/\r?\n$/, '').split(/\r?\n/),
      };
    })
    .sort(
      ({ record: a }, { record: b }) =>
        (a?.stage ?? 0) - (b?.stage ?? 0) ||
        KINDS.indexOf(a?.kind) - KINDS.indexOf(b?.kind) ||
        (a && b ? a.task - b.task || a.startMs - b.startMs : 0),
    );
}
