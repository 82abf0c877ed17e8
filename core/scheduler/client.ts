import { ask } from '../cluster/rpc.ts';
import { firstSkips, readSkipList } from '../engine/task/skip-list.ts';
import { emptyStats } from '../engine/task-stats.ts';
import { UserError } from '../errors.ts';
import { Emitter, type Stop } from '../runtime.ts';
import { fetchHistory } from './master/live-history.ts';
import { readReport, writeOutcome } from './master/outcome.ts';
import { activityTopic, cancelQuestion, WATCH_LEASE_MS, watchTopic, type JobHistory } from './protocol.ts';
import type { Activity, JobDetail, Jobs, SchedulingPorts } from './types.ts';
import { waitFor } from './wait.ts';

const CANCEL_TIMEOUT_MS = 2000;
/** Only a master knows which of a command's runs are finished, so it is waited for through any election. */
const RUNS_CANCEL_TRIES = 30;
const HISTORY_TRIES = 5;
const SKIPS_SHOWN_MAX = 100;
const RETRY_MS = 500;

/** Follows and controls jobs from any PC, through whichever node is the master. */
export class JobsClient implements Jobs {
  readonly #ports: SchedulingPorts;
  readonly #lifetime: AbortSignal;
  readonly #activities = new Emitter<Activity>();
  #watchers = 0;
  #stopFollowing: Stop | undefined;
  #latest: Activity | undefined;

  constructor(ports: SchedulingPorts, lifetime: AbortSignal) {
    this.#ports = ports;
    this.#lifetime = lifetime;
    lifetime.addEventListener('abort', () => this.#stopFollowing?.());
  }

  watch(listener: (activity: Activity) => void): Stop {
    const stopListening = this.#activities.on(listener);
    if (this.#watchers++ === 0 && !this.#lifetime.aborted) this.#stopFollowing = this.#follow();
    else this.#renew();
    let watching = true;
    return () => {
      stopListening();
      if (watching && --this.#watchers === 0) this.#stopFollowing?.();
      watching = false;
    };
  }

  async detail(jobId: string, signal: AbortSignal): Promise<JobDetail> {
    const history = await this.#history(jobId, signal);
    const { attempts, tally: stats, rates, logs } = history;
    // The skip lists may be on PCs that are off. The other details are still returned.
    const skipped = await firstSkips(this.#skipsIn(history, signal), SKIPS_SHOWN_MAX).catch(() => []);
    return { attempts, tally: { ...stats, skipped }, rates, logs };
  }

  async runs(jobId: string, signal: AbortSignal): ReturnType<Jobs['runs']> {
    const { attempts, runs } = await this.#history(jobId, signal);
    return { attempts, contents: runs ?? this.#ports.catalog.outcome(jobId)?.result };
  }

  async *skips(jobId: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    yield* this.#skipsIn(await this.#history(jobId, signal), signal);
  }

  async *#skipsIn({ tally: stats, skipLists }: JobHistory, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    for (const failure of stats.skipped ?? []) yield Buffer.from(`${JSON.stringify(failure)}\n`);
    for (const id of skipLists) yield* readSkipList(await this.#ports.storage.readBlob(id, signal));
  }

  async #history(jobId: string, signal: AbortSignal): Promise<JobHistory> {
    const { cluster, catalog } = this.#ports;
    this.#requireJob(jobId);
    for (let tries = 0; ; tries++) {
      const outcome = catalog.outcome(jobId);
      if (outcome) return readReport(this.#ports, outcome, signal);
      if (tries === HISTORY_TRIES) {
        throw new UserError(
          'no-answer',
          'The master did not say how this job is going. Try again in a moment.',
        );
      }
      const { master } = cluster.view();
      const history = master && (await fetchHistory(this.#ports, master, jobId, signal).catch(() => null));
      if (history) return history;
      await this.#outcomeWithin(jobId, RETRY_MS, signal);
      signal.throwIfAborted();
    }
  }

  /** The master is asked first, because only it has the job's report. Any node can write the outcome. */
  async cancel(jobId: string): Promise<void> {
    this.#requireJob(jobId);
    const { cluster, catalog } = this.#ports;
    const hasRuns = catalog.job(jobId)!.traits.runs !== undefined;
    for (let tries = hasRuns ? RUNS_CANCEL_TRIES : 1; tries > 0 && !catalog.hasEnded(jobId); tries--) {
      const { master } = cluster.view();
      const options = { timeoutMs: CANCEL_TIMEOUT_MS, signal: this.#lifetime };
      if (master) ask(this.#ports, master, cancelQuestion, jobId, options).catch(() => {});
      if (master || hasRuns) await this.#outcomeWithin(jobId, CANCEL_TIMEOUT_MS, this.#lifetime);
    }
    const durationMs = this.#latest?.jobs.find(({ id }) => id === jobId)?.elapsedMs ?? 0;
    const conclusion = {
      job: jobId,
      state: 'cancelled' as const,
      durationMs,
      tally: emptyStats(),
      homes: {},
    };
    await writeOutcome(this.#ports, conclusion, undefined, this.#lifetime);
  }

  #requireJob(jobId: string): void {
    if (this.#ports.catalog.job(jobId)) return;
    throw new UserError('job-unknown', `There is no job ${jobId}. "labreduce jobs" lists them.`, {
      id: jobId,
    });
  }

  async #outcomeWithin(jobId: string, ms: number, signal: AbortSignal): Promise<void> {
    const { catalog, runtime } = this.#ports;
    if (catalog.outcome(jobId)) return;
    await waitFor(runtime, ms, signal, (done) => catalog.onEntry(() => catalog.outcome(jobId) && done()));
  }

  #renew(): void {
    const { cluster } = this.#ports;
    const { master } = cluster.view();
    if (master) cluster.send(master, watchTopic, null);
  }

  #follow(): Stop {
    const { cluster, runtime } = this.#ports;
    let followed = cluster.view().master;
    const stops = [
      runtime.every(WATCH_LEASE_MS / 5, () => this.#renew()),
      cluster.on(activityTopic, (activity, from) => {
        if (from === cluster.view().master) this.#activities.emit((this.#latest = activity));
      }),
      cluster.onView(({ master }) => {
        if (master === followed) return;
        followed = master;
        this.#renew();
      }),
    ];
    this.#renew();
    return () => stops.forEach((stop) => stop());
  }
}
