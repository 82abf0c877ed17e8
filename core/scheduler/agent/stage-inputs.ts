import { scannedChunks } from '../../engine/stages.ts';
import type { Sources, WorkerReport } from '../protocol.ts';
import type { PlannedJob } from '../submission.ts';
import type {
  FetchResult,
  MapSource,
  RunnableJob,
  SchedulingPorts,
  StageWork,
  WorkResult,
} from '../types.ts';
import { waitFor } from '../wait.ts';

/** An attempt that cannot reach an output keeps its slot this long, so that it is not tried again at once. */
const RETRY_MS = 1000;

/** Finds what the tasks of a job's stages read, and brings earlier stages' outputs to this PC. */
export class StageInputs {
  readonly #ports: SchedulingPorts;
  readonly #planned: PlannedJob;
  readonly #job: RunnableJob;
  readonly #report: (report: WorkerReport) => void;
  /** By stage. The master sends a stage's outputs before it starts a task that reads them. */
  readonly #sources = new Map<number, MapSource[]>();
  /** The latest fetch of each stage's partition. */
  readonly #fetches = new Map<string, Promise<unknown>>();
  /** Bytes fetched since the channel to the master opened. */
  bytes = 0;

  constructor(
    ports: SchedulingPorts,
    planned: PlannedJob,
    job: RunnableJob,
    report: (report: WorkerReport) => void,
  ) {
    this.#ports = ports;
    this.#planned = planned;
    this.#job = job;
    this.#report = report;
  }

  announce(stage: number, { splits, nodes, attempts, digests }: Sources): void {
    this.#sources.set(
      stage,
      splits.map((split, row) => ({
        split,
        node: nodes[row]!,
        attempt: attempts[row]!,
        digest: digests[row]!,
      })),
    );
  }

  workOf(number: number, task: number): StageWork {
    const { plan, inputs } = this.#planned;
    const { scans, reads } = plan.stages![number]!;
    const allReads = plan.stages!.flatMap((stage) => stage.reads);
    return {
      kind: 'stage',
      stage: number,
      task,
      scans: scans.map((scan) => scannedChunks(scan, task, inputs)),
      reads: reads.map(({ stage, whole }) => ({
        stage,
        partition: whole ? 0 : task,
        sources: this.#sources.get(stage)!,
        shared: whole || allReads.filter((read) => read.stage === stage).length > 1,
      })),
    };
  }

  /** Resolves with how the attempt ends, if it cannot have all that it reads. */
  async fetch({ stage, task, reads }: StageWork, signal: AbortSignal): Promise<WorkResult | undefined> {
    if (reads.length === 0) return undefined;
    const job = this.#job.entry.id;
    const results = await Promise.all(reads.map((read) => this.#fetchInTurn(read, signal)));
    signal.throwIfAborted();
    const fetched = results.filter((result) => result.kind === 'fetched');
    const gone = fetched.flatMap((result) => result.gone);
    const unreachable = fetched.flatMap((result) => result.unreachable);
    if (unreachable.length > 0) {
      this.#report({ type: 'missing', job, attempts: [...new Set(unreachable)], why: 'unreachable' });
      await waitFor(this.#ports.runtime, RETRY_MS, signal);
    }
    if (gone.length + unreachable.length > 0) return { kind: 'sources-lost', attempts: gone };
    if (fetched.length < results.length) return results.find((result) => result.kind === 'disk-full');
    const bytes = fetched.reduce((total, result) => total + result.bytes, 0);
    this.bytes += bytes;
    this.#report({ type: 'fetched', job, stage, partition: task, basis: '', bytes });
    return undefined;
  }

  /** Tasks that read the same runs take turns, so that all but the first find them here. */
  #fetchInTurn(
    { stage, partition, sources }: StageWork['reads'][number],
    signal: AbortSignal,
  ): Promise<FetchResult> {
    const key = `${stage} ${partition}`;
    const fetch = (): Promise<FetchResult> =>
      this.#ports.executor.fetch(this.#job, partition, sources, signal);
    const turn = this.#fetches.get(key)?.then(fetch, fetch) ?? fetch();
    this.#fetches.set(key, turn);
    return turn;
  }
}
