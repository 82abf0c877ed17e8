// A made-up room and its job, for sizes and states that one machine cannot run for real.
import type { DatasetDetail, Events, JobSummary, PcSummary } from '../../../core/api/contract/calls.ts';
import { jobOptionsSchema, type Failure, type TaskStats } from '../../../core/job/types.ts';
import type { AttemptRecord, JobDetail, PhaseProgress } from '../../../core/scheduler/types.ts';

const SLOTS = 4;
const AT = Date.UTC(2027, 2, 9, 10, 30);
const owner = { id: 'teacher', name: 'teacher', pc: 'node0' };
const owned = { owner, mine: true, sharedWith: [] };

export const WORDS = 'the and I to of a was in that he it you his had with my for not as her'.split(' ');

/** The same number from 0 to 1 for the same arguments. */
function chance(...seeds: number[]): number {
  const mixed = Math.sin(seeds.reduce((sum, seed) => sum * 31.7 + seed + 1, 0)) * 43_758.5453;
  return mixed - Math.floor(mixed);
}

/** Some PCs of a larger room are in each unusual state. */
const ODDITIES: Record<number, Partial<PcSummary>> = {
  4: { online: false },
  9: { availability: 'in-use' },
  14: { diskLow: true },
  21: { availability: 'in-use' },
  26: { online: false, compatible: false, version: '0.0.9' },
  30: { draining: true },
  35: { online: false },
  37: { availability: 'paused' },
};
const BENCHED = 'node17';

function pcsOf(count: number): PcSummary[] {
  return Array.from({ length: count }, (_, index) => ({
    id: `node${index}`,
    name: `PC-${String(index + 1).padStart(2, '0')}`,
    hardware: `board${index}`,
    version: '0.1.0',
    boot: '1',
    subnet: '10.0.0.0/24',
    slots: SLOTS,
    availability: 'free',
    online: true,
    compatible: true,
    alwaysOn: false,
    diskLow: false,
    allowsPrograms: false,
    draining: false,
    pausedByAdmin: false,
    place: null,
    ...ODDITIES[index],
  }));
}

const works = (pc: PcSummary) => pc.online && pc.availability === 'free' && !pc.draining && pc.id !== BENCHED;

const tally: TaskStats = {
  recordsIn: 812_404_117,
  recordsOut: 10_000_000,
  bytesIn: 50e9,
  bytesOut: 131e6,
  counters: [
    ['capitalised', 91_204_551],
    ['empty lines', 3_118_020],
  ],
  heavyKeys: WORDS.slice(0, 6).map((key, rank) => ({ key, values: Math.round(29_748 / (rank + 1)) })),
  skipCount: 0,
};

export const FAILURE: Failure = {
  code: 'job-error',
  message: "TypeError: Cannot read properties of undefined (reading 'trim')",
  at: { file: 'cities.ts', line: 7, text: '    emit(row.city.trim(), Number(row.total));' },
  record: { file: '2026/march.csv', line: 4182, text: '4181,,2026-03-14,18.50' },
};

function job(id: string, name: string, state: JobSummary['state'], minutesAgo: number): JobSummary {
  const ended = state !== 'running';
  return {
    id,
    name,
    ...owned,
    hidden: false,
    state,
    at: AT - minutesAgo * 60_000,
    inputs: [{ name: '', dataset: 'library', datasetName: 'library', title: 'library', files: 12_400 }],
    sides: [],
    params: {},
    options: jobOptionsSchema.parse({}),
    durationMs: ended ? 84_300 : null,
    tally: ended ? tally : null,
    failure: state === 'failed' ? FAILURE : null,
    result: state === 'succeeded' ? 'counts' : null,
  };
}

export class GeneratedRoom {
  readonly pcs: PcSummary[];
  readonly jobs = [
    job('running', 'wordcount', 'running', 0),
    job('done', 'wordcount', 'succeeded', 20),
    job('failed', 'cities.ts', 'failed', 45),
    job('stopped', 'sort', 'cancelled', 300),
  ];
  readonly datasets: DatasetDetail[];
  /** Set if the running job has stages. */
  stageProgress?: PhaseProgress[];

  constructor(count: number) {
    const pcs = (this.pcs = pcsOf(count));
    const dataset = (
      id: string,
      first: number,
      groups: number,
      more: Partial<DatasetDetail>,
    ): DatasetDetail => ({
      id,
      name: id,
      title: id,
      isTable: id === 'sales',
      fullName: id,
      ...owned,
      at: AT - first * 3_600_000,
      reading: { format: 'lines' },
      columns: null,
      files: 12_400,
      bytes: 50e9,
      records: 812_404_117,
      chunkCount: 60,
      job: null,
      chunks: Array.from({ length: 60 }, (_, chunk) => {
        const group = [
          ...new Set([0, 1, 2].map((copy) => pcs[(first + (chunk % groups) * 3 + copy) % count]!)),
        ];
        const ids = (online: boolean) => group.filter((pc) => pc.online === online).map((pc) => pc.id);
        return { id: String(chunk), bytes: 32e6, holders: ids(true), absent: ids(false) };
      }),
      ...more,
    });
    this.datasets = [
      dataset('library', 3, 4, {}),
      dataset('sales', 6, 1, {
        reading: { format: 'csv' },
        columns: ['id', 'city', 'date', 'total'],
        files: 12,
        bytes: 840e6,
        records: 21_000_000,
      }),
      dataset('counts', 0, 1, {
        reading: { format: 'pairs' },
        job: 'done',
        bytes: 131e6,
        records: 10_000_000,
      }),
    ];
  }

  /** What the node would report at this tick of the running job. */
  events(tick: number): Events {
    const online = this.pcs.filter((pc) => pc.online);
    const workers = this.jobs[0]?.state === 'running' ? online.filter(works) : [];
    const runs = this.jobs[0]?.runs;
    const phase = (total: number, fraction: number) => ({
      total,
      done: Math.floor(total * fraction),
      running: 4,
      fraction,
    });
    const slotOf = (node: string, index: number, slot: number) => {
      const progress = chance(index, slot) + tick / 20;
      const roll = chance(index, slot, Math.floor(progress));
      if (roll > 0.93 || !workers.some(({ id }) => id === node)) return null;
      return {
        job: 'running',
        kind: roll < 0.25 ? ('reduce' as const) : ('map' as const),
        stage: this.stageProgress && (roll < 0.25 ? 4 : 3),
        task: Math.floor(roll * 90),
        backup: roll > 0.88,
        fraction: progress % 1,
      };
    };
    const vitalsOf = (pc: PcSummary, index: number) => ({
      cpu: workers.includes(pc) ? 0.7 + 0.3 * chance(index, tick) : 0.1,
      diskTotalBytes: 500e9,
      diskFreeBytes: pc.diskLow ? 4e9 : 200e9 + 250e9 * chance(index),
      chunks: 90 + Math.floor(40 * chance(index)),
      storedBytes: 3.6e9,
      sending: (workers.includes(pc) ? [1, 2] : []).map((flow) => ({
        to: workers[Math.floor(chance(index, flow) * workers.length)]!.id,
        bytesPerSecond: 1e8 * chance(flow, index),
      })),
    });
    return {
      cluster: {
        self: 'node0',
        epoch: 1,
        master: online.at(2 % online.length)!.id,
        backup: online[1]?.id ?? null,
        pcs: this.pcs,
        codeChange: null,
      },
      datasets: this.datasets,
      jobs: this.jobs,
      activity: {
        jobs: [
          {
            id: 'running',
            elapsedMs: 50_000,
            fraction: 0.62 + (tick % 300) / 1000,
            remainingMs: 32_000,
            map: runs ? phase(10_000, 0.63) : phase(1560, 0.86),
            shuffle: phase(runs ? 0 : 80, 0.55),
            reduce: phase(runs ? 0 : 80, 0.12),
            stages: this.stageProgress,
            waiting: null,
          },
        ],
        pcs: online.map((pc, index) => ({
          node: pc.id,
          slots: Array.from({ length: SLOTS }, (_, slot) => slotOf(pc.id, index, slot)),
          shuffling: !this.stageProgress && workers.includes(pc) && chance(index, 7) < 0.6 ? 2 : 0,
          benched:
            pc.id === BENCHED
              ? {
                  code: 'benched',
                  message: 'PC-18 is benched: it failed tasks that then succeeded on other PCs.',
                }
              : null,
        })),
      },
      vitals: Object.fromEntries(online.map((pc, index) => [pc.id, vitalsOf(pc, index)])),
    };
  }

  /** A finished job of at least this many attempts. One PC was lost in it, and one was slow. */
  detail(attemptCount: number): JobDetail {
    const nodes = this.pcs.filter((pc) => works(pc) || pc.id === 'node4');
    const perSlot = Math.ceil(attemptCount / nodes.filter(works).length / SLOTS);
    const attempts: AttemptRecord[] = [];
    for (const [index, { id: node }] of nodes.entries()) {
      for (let slot = 0; slot < SLOTS; slot++) {
        for (let turn = 0, startMs = 0; turn < (node === 'node4' ? perSlot / 3 : perSlot); turn++) {
          const reduces = turn >= perSlot * 0.8;
          if (reduces) startMs = Math.max(startMs, 64_000);
          const endMs = startMs + (76_000 / perSlot) * (0.7 + 0.6 * chance(index, slot, turn));
          const task = attempts.length;
          const state = node === 'node4' ? 'lost' : 'committed';
          attempts.push({
            id: `a${task}`,
            kind: reduces ? 'reduce' : 'map',
            task,
            node,
            slot,
            startMs,
            endMs,
            state,
            backupOf: null,
            local: task % 19 > 0,
            bytesIn: 32e6,
            bytesOut: 1e6,
          });
          startMs = endMs;
        }
      }
    }
    if (nodes.length > 1) {
      const slow = Object.assign(attempts[perSlot * SLOTS * 2 - 1]!, {
        state: 'superseded' as const,
        endMs: 92_000,
      });
      attempts.push({
        ...slow,
        id: 'backup',
        node: 'node0',
        slot: 0,
        startMs: 86_000,
        state: 'committed',
        backupOf: slow.id,
      });
    }
    const rise = (second: number, from: number, to: number) =>
      1 / (1 + Math.exp((-9 * (second - (from + to) / 2)) / (to - from)));
    const rates = Array.from({ length: 92 }, (_, second) => ({
      atMs: (second + 1) * 1000,
      input: 50e9 * (rise(second, 0, 64) - rise(0, 0, 64)),
      shuffle: 2e9 * rise(second, 12, 70),
      output: 131e6 * rise(second, 64, 90),
    }));
    return {
      attempts,
      tally,
      rates,
      logs: [0, 1].map((task) => ({
        attempt: `a${task}`,
        node: 'node0',
        text: 'opened the stop list\nread 174 words\n',
      })),
    };
  }
}
