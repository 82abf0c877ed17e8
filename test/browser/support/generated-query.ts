// A made-up query of nine stages that is half done, and what the node would say of the generated tables.
import type { Answers, CallInput, JobSummary } from '../../../core/api/contract/calls.ts';
import type { AttemptRecord } from '../../../core/scheduler/types.ts';
import type { GeneratedRoom } from './generated-room.ts';

const QUERY = `select region, date_trunc('month', date) as month, sum(total) as revenue
from sales join customers using (customer) join cities using (city)
where total > (select avg(total) from sales)
group by all
order by revenue desc`;

const share = (stage: number) => ({ stage, whole: false });
const whole = (stage: number) => ({ stage, whole: true });

const STAGES: NonNullable<JobSummary['stages']> = [
  { kind: 'scan', tables: ['sales'], tasks: 48, reads: [] },
  { kind: 'aggregate', tables: [], tasks: 1, reads: [share(0)] },
  { kind: 'scan', tables: ['sales'], tasks: 48, reads: [whole(1)] },
  { kind: 'scan', tables: ['customers'], tasks: 12, reads: [] },
  { kind: 'join', tables: ['cities'], tasks: 24, reads: [share(2), share(3)] },
  { kind: 'aggregate', tables: [], tasks: 8, reads: [share(4)] },
  { kind: 'sample', tables: [], tasks: 1, reads: [whole(5)] },
  { kind: 'sort', tables: [], tasks: 8, reads: [share(5), whole(6)] },
  { kind: 'gather', tables: [], tasks: 1, reads: [share(7)] },
];
const RUNNING_STAGE = 4;

const SALES = { id: 'integer', city: 'text', date: 'date', total: 'decimal' } as const;
const COUNTS = { key: 'text', value: 'integer' } as const;

export function schemaOf({ dataset }: CallInput<'schema'>) {
  const kinds = Object.entries(dataset === 'counts' ? COUNTS : SALES);
  return { columns: kinds.map(([name, kind]) => ({ name, kind, type: kind.toUpperCase() })), complete: true };
}

export function salesChart({ kind }: CallInput<'chart'>): Answers['chart'] {
  const points = Array.from({ length: kind === 'line' ? 400 : 2000 }, (_, index) => {
    const x = kind === 'line' ? Date.UTC(2026, 0, index + 1) : index;
    const y = Math.round(40_000 + index * 90 + Math.sin(index * index) * (4000 + index * 20));
    return { x, y, label: kind === 'line' ? new Date(x).toISOString().slice(0, 10) : String(x) };
  });
  return { xKind: kind === 'line' ? 'time' : 'number', points, total: 21_000_000 };
}

/** Makes the room's running job the query, and gives the answers that go with it. */
export function addQuery(room: GeneratedRoom) {
  room.jobs[0] = { ...room.jobs[0]!, name: 'Revenue by month', runs: undefined, stages: STAGES };
  room.stageProgress = STAGES.map(({ tasks: total }, stage) => {
    const done = stage < RUNNING_STAGE ? total : stage === RUNNING_STAGE ? total / 3 : 0;
    return { total, done, running: stage === RUNNING_STAGE ? 8 : 0, fraction: done / total };
  });
  const lanes = Math.min(room.pcs.length, 4) * 4;
  let startMs = 0;
  const attempts = STAGES.slice(0, RUNNING_STAGE + 1).flatMap(({ tasks, reads }, stage) => {
    const begun = startMs;
    startMs += Math.ceil(tasks / lanes) * 1000;
    return Array.from({ length: stage === RUNNING_STAGE ? tasks / 3 : tasks }, (_, task): AttemptRecord => {
      const at = begun + Math.floor(task / lanes) * 1000;
      return {
        id: `${stage} ${task}`,
        kind: reads.length > 0 ? 'reduce' : 'map',
        stage,
        task,
        node: `node${Math.floor((task % lanes) / 4)}`,
        slot: task % 4,
        startMs: at,
        endMs: at + 700 + ((task * 37) % 280),
        state: 'committed',
        backupOf: null,
        local: true,
        bytesIn: 32e6,
        bytesOut: 1e6,
      };
    });
  });
  return {
    jobDetail: () => ({ ...room.detail(1), attempts, rates: [] }),
    jobProgram: () => ({ name: 'sql', language: 'sql', code: QUERY, sources: [] }),
  };
}
