import assert from 'node:assert/strict';
import { enginesOf } from '../../core/cluster/types.ts';
import type { Activity } from '../../core/scheduler/types.ts';
import { acceptsJob } from '../../core/scheduler/machine/eligible-workers.ts';
import type { Entry, JobEntry, OutcomeEntry } from '../../core/storage/catalog/entries.ts';
import { parseEntry } from '../../core/storage/catalog/entry-bytes.ts';
import { decodeMarks, markOf } from '../../core/storage/catalog/marks.ts';
import type { Stage } from '../../core/engine/types.ts';
import { stagesOf } from '../../core/scheduler/submission.ts';
import { runInSequence } from './stages.ts';
import { byKey, fromBytes, isSkipped, keyOf, type Pair } from './model.ts';
import type { Pc, Process, World } from './world.ts';
import { runStatesOf } from '../../core/formats/runs/parts.ts';

const UNEXPLAINED_WAIT_MS_MAX = 2000;

/** Watches a world, and sets its fault at the first step that breaks a promise. */
export class Promises {
  /** What somebody was told is safe. */
  readonly acknowledged = new Map<string, Entry>();
  readonly cancelled = new Set<string>();
  /** Datasets that somebody has asked to delete. */
  readonly deleted = new Set<string>();
  /** Jobs whose result somebody has asked to delete. */
  readonly resultsDeleted = new Set<string>();
  readonly forgotten = new Set<string>();
  /** When a fault last destroyed a copy of a chunk or an entry that nothing had promised yet. */
  readonly harmed = new Map<string, number>();
  /** Whether any PC has failed tasks that it should have run. */
  pcsFailed = false;
  readonly #world: World;
  readonly #jobs = new Map<string, JobEntry>();
  readonly #outcomes = new Map<string, OutcomeEntry[]>();
  readonly #depositedAt = new Map<string, number>();
  readonly #copyCounts = new Map<Pc, number>();

  constructor(world: World) {
    this.#world = world;
    world.started.on((process) => this.#watch(process));
    world.attempted.on(({ process }) => this.#guard(() => this.#checkOrder(process)));
    world.deposited.on(({ owner }) => this.#depositedAt.set(owner, world.clock.now));
    const { afterStep } = world.clock;
    world.clock.afterStep = () => {
      this.#guard(() => this.#checkStep());
      afterStep();
    };
  }

  acknowledge = (entry: Entry, copies: number) =>
    this.#guard(() => {
      const synced = [...this.#world.pcs.values()].filter((pc) => isOnDisk(pc, entry.id)).length;
      const excused = this.harmed.has(entry.id);
      assert(
        excused || synced >= Math.max(1, copies),
        `${entry.kind} ${entry.id} was acknowledged with ${copies} copies, but is synced on ${synced}`,
      );
      if (synced > 0) this.acknowledged.set(entry.id, entry);
      this.checkNothingLost();
    });

  /** The chunks that must have a good copy now. */
  promisedChunks(): string[] {
    const inUse = new Set<string>();
    const ended = [...this.#jobs.values()].filter(({ id }) => this.#outcomes.has(id));
    const used = new Set(ended.flatMap(({ inputs }) => inputs.map(({ dataset }) => dataset)));
    const chunks: string[] = [];
    for (const entry of this.acknowledged.values()) {
      if (entry.kind !== 'job' || this.#outcomes.has(entry.id)) continue;
      chunks.push(entry.program.id);
      for (const { dataset } of entry.inputs) inUse.add(dataset);
    }
    for (const entry of this.acknowledged.values()) {
      if (entry.kind !== 'dataset') continue;
      const kept = entry.name === null ? !used.has(entry.id) : !this.deleted.has(entry.id);
      if (kept || inUse.has(entry.id)) chunks.push(...entry.contents.chunks.map(({ id }) => id));
    }
    for (const outcomes of this.#outcomes.values()) {
      const [standing] = outcomes.filter(({ result }) => result).sort((a, b) => (a.id < b.id ? -1 : 1));
      if (standing && !this.resultsDeleted.has(standing.job))
        chunks.push(
          ...outputsOf(this.forgotten.has(standing.job) ? { ...standing, skipLists: [] } : standing),
        );
    }
    return chunks.filter((id) => !this.harmed.has(id));
  }

  /** Whether all that is promised would still be on some disk without this PC's, or without one chunk of it. */
  canSpare(pc: Pc, chunk?: string): boolean {
    const others = [...this.#world.pcs.values()].filter((other) => other !== pc);
    const chunks = this.promisedChunks().filter((id) => id === (chunk ?? id));
    const entries = chunk
      ? []
      : [...this.acknowledged.keys(), ...[...this.#outcomes.values()].flat().map(({ id }) => id)];
    return (
      chunks.every((id) => hasGoodCopy(others, id)) &&
      entries.every((id) => others.some((other) => isOnDisk(other, id)))
    );
  }

  /** Jobs whose input or code was destroyed before anybody had been told that it was safe. They rightly wait for ever. */
  doomedJobs(pcs: Pc[]): string[] {
    const isDestroyed = ({ id }: { id: string }) => this.harmed.has(id) && !hasGoodCopy(pcs, id);
    const isDoomed = ({ id, inputs, program }: JobEntry) => {
      if (this.#outcomes.has(id)) return false;
      if (isDestroyed(program)) return true;
      if (inputs.length === 0) return false;
      const input = this.acknowledged.get(inputs[0].dataset);
      return input?.kind !== 'dataset' || input.contents.chunks.some(isDestroyed);
    };
    return [...this.#jobs.values()].filter(isDoomed).map(({ id }) => id);
  }

  /** Promise 2. */
  checkNothingLost() {
    const pcs = [...this.#world.pcs.values()];
    for (const id of this.promisedChunks())
      assert(hasGoodCopy(pcs, id), `no disk has a good copy of chunk ${id}`);
    for (const id of this.acknowledged.keys())
      assert(
        pcs.some((pc) => isOnDisk(pc, id)),
        `no disk has entry ${id}`,
      );
  }

  #guard(check: () => void) {
    try {
      check();
    } catch (error) {
      this.#world.fault ??= error as Error;
    }
  }

  #checkStep() {
    const process = this.#world.acting;
    if (!process || process.dead) return;
    const { pc, executor } = process;
    // A copy is removed only when a write of that PC's reaches its disk.
    if (pc.disk.chunks.size < (this.#copyCounts.get(pc) ?? 0)) this.checkNothingLost();
    this.#copyCounts.set(pc, pc.disk.chunks.size);
    if (executor.running.size === 0) return;
    // Promise 6.
    const self = process.view.members.find(({ id }) => id === pc.id)!;
    const live = [...executor.running.values()].filter(({ signal }) => !signal.aborted);
    const taken = live.reduce((sum, { job }) => sum + (job.entry.options.cores ?? 1), 0);
    assert(taken <= self.slots, `${pc.id} takes ${taken} of its ${self.slots} slots`);
    for (const { job } of live) {
      if (executor.paused.has(job.entry.id)) continue;
      assert(
        acceptsJob({ ...self, engines: enginesOf(self), own: [pc.id] }, job.entry),
        `${pc.id} is ${self.availability} but runs job ${job.entry.id}`,
      );
    }
  }

  #checkOrder({ pc, handling, view }: Process) {
    if (!handling) return;
    const obeyed = `${pc.id} follows ${view.master} in epoch ${view.epoch}, but obeyed ${handling.from} in ${handling.body.epoch}`;
    assert(handling.from === view.master && handling.body.epoch >= view.epoch, obeyed);
  }

  #watch(process: Process) {
    const { pc, election, catalog } = process;
    let epoch = Math.max(pc.memory?.epoch ?? 0, process.view.epoch);
    election.cluster.onView((view) => {
      const online = view.members.filter((member) => member.online).map(({ id }) => id);
      if (this.#world.trace)
        this.#world.note(`${pc.id} sees epoch ${view.epoch}, master ${view.master}, online ${online.join()}`);
      this.#guard(() =>
        assert(view.epoch >= epoch, `${pc.id} went back from epoch ${epoch} to ${view.epoch}`),
      );
      epoch = view.epoch;
    });
    catalog.onEntry((entry) => {
      if (process.dead) return;
      if (entry.kind === 'job') this.#jobs.set(entry.id, entry);
      if (entry.kind === 'outcome') this.#guard(() => this.#checkOutcome(entry));
    });
    for (const entry of catalog.jobs()) this.#jobs.set(entry.id, entry);
  }

  /** Promise 4, as one PC's window would show it. */
  watchWaits(process: Process) {
    const idleSince = new Map<string, number>();
    let last = 0;
    return process.jobs.watch(({ jobs }: Activity) => {
      const { now } = this.#world.clock;
      if (now - last > 500) idleSince.clear();
      last = now;
      for (const job of jobs) {
        const working = job.map.running + job.reduce.running > 0;
        if (working || job.waiting) idleSince.delete(job.id);
        else if (!idleSince.has(job.id)) idleSince.set(job.id, now);
        this.#guard(() => {
          assert(
            job.elapsedMs >= 0 && job.fraction >= 0 && job.fraction <= 1,
            `odd progress: ${JSON.stringify(job)}`,
          );
          assert(
            now - (idleSince.get(job.id) ?? now) < UNEXPLAINED_WAIT_MS_MAX,
            `a job waits and does not say why: ${JSON.stringify(job)}`,
          );
        });
      }
    });
  }

  /** Each run that counts is in the part that is said to hold it, and ended as the model says. */
  #checkRuns(outcome: OutcomeEntry) {
    const { records, failsRun } = this.#world.models.get(outcome.job)!;
    const states = runStatesOf(outcome.result!);
    assert.equal(states.length, records);
    for (const [run, state] of states.entries()) {
      if (!state) continue;
      const { runs, failed } = fromBytes(this.#world.contents.get(state.part.chunks[0].id)!);
      assert(runs.includes(run) && failed.includes(run) === state.failed, `run ${run} is not in its part`);
      assert(!state.failed || failsRun?.(run, ''), `run ${run} failed for no reason`);
    }
    const { state, failure } = outcome;
    if (state === 'cancelled') assert(this.cancelled.has(outcome.job), 'nobody cancelled the job');
    else if (state === 'succeeded')
      assert(
        states.every((run) => run?.failed === false),
        'a success lacks runs',
      );
    else if (failure!.code === 'runs-failed') assert(states.every(Boolean), 'some runs were never made');
    else
      assert(
        failure!.code === 'first-runs-failed' || this.pcsFailed,
        `a command failed: ${failure!.message}`,
      );
    this.checkNothingLost();
  }

  /** Promise 1. */
  #checkOutcome(outcome: OutcomeEntry) {
    const known = this.#outcomes.get(outcome.job) ?? [];
    if (known.some(({ id }) => id === outcome.id)) return;
    this.#world.note(`job ${outcome.job} ${outcome.state}`);
    this.#outcomes.set(outcome.job, [...known, outcome]);
    const model = this.#world.models.get(outcome.job)!;
    const { badRecord } = model;
    assert(outcome.durationMs >= 0, 'a job took less than no time');
    if (outcome.result?.runs) return this.#checkRuns(outcome);
    if (outcome.state === 'cancelled')
      return assert(this.cancelled.has(outcome.job), 'nobody cancelled the job');
    if (outcome.state === 'failed') {
      const causes = {
        'job-threw': badRecord !== undefined,
        'too-many-counters': model.tooManyCounters === true,
      };
      const deserved = causes[outcome.failure!.code] ?? this.pcsFailed;
      return assert(deserved, `a good job failed: ${outcome.failure!.message}`);
    }
    assert(badRecord === undefined, 'a job with a bad record succeeded');
    const parts: Pair[][] = outcome.result!.chunks.map(
      ({ id }) => fromBytes(this.#world.contents.get(id)!).pairs,
    );
    const { options, plan } = this.#jobs.get(outcome.job)!;
    const stages = stagesOf(plan);
    if (stages) this.#checkStages(outcome, stages, parts);
    else this.#checkPairs(outcome, options, parts);
    // A part that was destroyed before the master began to write the success should have been made again.
    for (const id of outputsOf(outcome)) {
      if (this.harmed.get(id)! < this.#depositedAt.get(outcome.id)!) this.harmed.delete(id);
    }
    this.checkNothingLost();
  }

  #checkPairs(outcome: OutcomeEntry, options: JobEntry['options'], parts: Pair[][]) {
    const model = this.#world.models.get(outcome.job)!;
    const { records, randomKeys } = model;
    const pairs = outcome.result!.parts!.inOrder ? parts.flat() : byKey(parts.flat());
    const keys = new Map(pairs.map(([key, record]) => [record, key]));
    const all = Array.from({ length: records }, (_, record) => record);
    const skipped = all.filter((record) => isSkipped(model, record));
    const listed = outcome.skipLists!.flatMap(({ id }) => fromBytes(this.#world.contents.get(id)!).skipped);
    assert.deepEqual(
      [outcome.tally.skipCount, listed],
      [skipped.length, skipped],
      `job ${outcome.job} has wrong skips`,
    );
    const kept = records - skipped.length;
    const mapped = all
      .filter((record) => !isSkipped(model, record))
      .map((record): Pair => [randomKeys ? keys.get(record)! : keyOf(record), record]);
    assert.deepEqual(
      pairs,
      options.reducers === 0 ? mapped : byKey(mapped),
      `job ${outcome.job} has a wrong result`,
    );
    const counters =
      kept === 0 ? [] : [['mapped', kept], ...(options.reducers === 0 ? [] : [['reduced', kept]])];
    assert.deepEqual(
      outcome.tally.counters.filter(([, count]) => count !== 0),
      counters,
      `job ${outcome.job} has wrong counters`,
    );
    assert.deepEqual([outcome.tally.recordsIn, outcome.tally.recordsOut], [records, kept]);
  }

  /** The result is that of one attempt at each task, so no two tasks have read different attempts' outputs. */
  #checkStages({ job, tally }: OutcomeEntry, stages: Stage[], parts: Pair[][]) {
    const counters = new Map(tally.counters);
    const { recordsEach } = this.#world.models.get(job)!;
    const expected = runInSequence(stages, recordsEach!, (stage, task) =>
      counters.get(`salt ${stage} ${task}`)!,
    );
    assert.deepEqual(parts, expected.parts, `job ${job} has a wrong result`);
    assert.deepEqual(
      [counters.get('tasks'), tally.recordsIn, tally.recordsOut],
      [stages.reduce((total, { tasks }) => total + tasks, 0), expected.scanned, parts.flat().length],
      `job ${job} has wrong totals`,
    );
  }
}

const outputsOf = ({ result, skipLists }: OutcomeEntry) =>
  [...result!.chunks, ...skipLists!].map(({ id }) => id);

/** Whether the PC's disk has the mark that stands for an entry, in place of it. */
export const hasLeft = ({ disk }: Pc, id: string) =>
  !disk.entries.has(id) &&
  [...disk.entries].some(([key, bytes]) => {
    const entry = bytes instanceof Uint8Array ? parseEntry({ id: key, bytes }).entry : bytes;
    return entry?.kind === 'forgetting' && decodeMarks(entry.marks).includes(markOf('gone', id));
  });

export const isOnDisk = (pc: Pc, id: string) => pc.disk.entries.has(id) || hasLeft(pc, id);

const hasGoodCopy = (pcs: Pc[], id: string) => pcs.some(({ disk }) => disk.chunks.get(id)?.corrupt === false);
