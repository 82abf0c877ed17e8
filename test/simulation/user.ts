import { decidePlan } from '../../core/engine/plan.ts';
import { assertStagesFit } from '../../core/engine/stages.ts';
import type { Stage } from '../../core/engine/types.ts';
import { UserError } from '../../core/errors.ts';
import { STAGED_PLAN_VERSION } from '../../core/scheduler/submission.ts';
import { jobOptionsSchema, type JobOptions, type JobManifest } from '../../core/job/types.ts';
import type { Dataset, Entry, JobEntry } from '../../core/storage/catalog/entries.ts';
import { toBytes, type JobModel } from './model.ts';
import type { Process, World } from './world.ts';
import { decideRunPlan } from '../../core/engine/run-plan.ts';
import { ANY_SHELL } from '../../core/job/streaming/commands.ts';

export const never = new AbortController().signal;

/** What a person at a PC does, in the way that the local API does it. */
export class User {
  /** Hears of each entry as it is acknowledged, with the number of copies that the user is told. */
  onAcknowledged: (entry: Entry, copies: number) => void = () => {};
  isDeleted: (dataset: string) => boolean = () => false;
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  async put(
    at: Process,
    {
      chunks = 2,
      recordsEach = 6,
      chunkBytes = 1e5,
      named = true,
      copiesLater = false,
      entry = {} as Partial<Dataset>,
    } = {},
  ): Promise<Dataset> {
    const id = this.#world.newId();
    using writer = at.storage.openWriter(id, { pending: true, unconfirmed: true, copiesLater });
    const contents: Dataset['contents'] = { reading: { format: 'lines' }, files: 1, chunks: [] };
    const homes: Dataset['homes'] = {};
    for (let number = 0; number < chunks; number++) {
      const content = toBytes({
        id,
        records: Array.from({ length: recordsEach }, (_, n) => number * recordsEach + n),
      });
      const { path, ...chunk } = at.pc.disk.seal(content, chunkBytes, recordsEach);
      homes[chunk.id] = await writer.add({ ...chunk, path }, never);
      contents.chunks.push(chunk);
    }
    return await this.add(at, {
      kind: 'dataset',
      id,
      at: at.runtime.wallClock(),
      name: named ? id : null,
      owner: personAt(at),
      contents,
      homes: await writer.confirm(homes, never),
      ...entry,
    });
  }

  async submit(
    at: Process,
    dataset: Dataset,
    model: Partial<JobModel> = {},
    how: {
      traits?: Partial<JobManifest>;
      options?: Partial<JobOptions>;
      by?: string;
      entry?: Partial<JobEntry>;
    } = {},
  ): Promise<JobEntry> {
    const id = this.#world.newId();
    const records = dataset.contents.chunks.reduce((total, chunk) => total + chunk.records, 0);
    this.#world.models.set(id, { records, mapMs: 200, reduceMs: 200, ...model });
    using writer = at.storage.openWriter(id, { pending: true });
    const { chunk, holders } = await writer.addBlob(toBytes({ program: id }), never);
    if (this.isDeleted(dataset.id)) throw new UserError('input-deleted', 'Its input has just been deleted.');
    const plain = { inputs: { '': {} }, sides: {}, combines: false, reduces: true, programs: [] };
    const manifest: JobManifest = { ...plain, partition: 'hash', ...how.traits };
    const options = jobOptionsSchema.parse(how.options ?? {});
    return await this.add(at, {
      kind: 'job',
      id,
      at: at.runtime.wallClock(),
      name: 'job',
      owner: personAt(at, how.by),
      program: chunk,
      homes: { [chunk.id]: holders },
      engine: 1,
      plan: { ...decidePlan(manifest, options, [{ name: '', contents: dataset.contents }]) },
      traits: manifest,
      options,
      inputs: [{ name: '', dataset: dataset.id }],
      sides: [],
      resultName: null,
      ...how.entry,
    });
  }

  stages(
    at: Process,
    dataset: Dataset,
    stages: Stage[],
    model: Partial<JobModel> = {},
    how: Parameters<User['submit']>[3] = {},
  ) {
    assertStagesFit(stages, 1);
    const plan = {
      version: STAGED_PLAN_VERSION,
      inputs: [],
      reducers: 0,
      sampled: [],
      partsInOrder: true,
      stages,
    };
    const recordsEach = dataset.contents.chunks[0]?.records ?? 0;
    return this.submit(at, dataset, { recordsEach, ...model }, { ...how, entry: { plan } });
  }

  /** A command that runs on this many values. */
  command(
    at: Process,
    values: number,
    model: Partial<JobModel> = {},
    how: Parameters<User['submit']>[3] = {},
  ) {
    const none = { contents: { chunks: [] } } as unknown as Dataset;
    const entry = { plan: { ...decideRunPlan(values, []) }, inputs: [], ...how.entry };
    const traits = { programs: [ANY_SHELL], runs: { values } };
    return this.submit(at, none, { records: values, ...model }, { ...how, traits, entry });
  }

  async add<Added extends Entry>(at: Process, entry: Added): Promise<Added> {
    const copies = await at.catalog.add(entry);
    if (at.dead) return new Promise(() => {});
    this.#world.note(`${at.pc.id} acknowledges ${entry.kind} ${entry.id} with ${copies} copies`);
    this.onAcknowledged(entry, copies);
    return entry;
  }
}

const personAt = ({ pc }: Process, name = 'user') => ({ id: name, name, pc: pc.id });
