// The calls that try a command, show its runs and retry them.
import { UserError } from '../../../errors.ts';
import { runStatesOf } from '../../../formats/runs/parts.ts';
import { RunReader } from '../../../formats/runs/run-reader.ts';
import { summariseRun, type RunSummary } from '../../../formats/runs/summary.ts';
import { findClashes } from '../../../formats/runs/views.ts';
import type { Contents } from '../../../formats/types.ts';
import { commandOf, compileCommand } from '../../../job/command/compile.ts';
import { shippedSources } from '../../../job/streaming/scripts.ts';
import { jobOptionsSchema } from '../../../job/types.ts';
import type { AttemptRecord } from '../../../scheduler/types.ts';
import { defaultResultName } from '../../../storage/catalog/catalog-index.ts';
import type { JobEntry } from '../../../storage/catalog/entries.ts';
import type { RunAnswers, runCallSchemas, RunsNews, RunsOverview } from '../../contract/run-calls.ts';
import { parseInput, type Caller, type Handlers } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { requireOwner } from '../access/visibility.ts';
import { chunksOf, CorruptionReporter } from '../data/chunks.ts';
import { findJob, refresh, retriesIn } from '../data/lookup.ts';
import { programOf } from './program.ts';
import { prepareJob, submitJob } from './submit.ts';

const TOLD_MAX = 20;

async function findCommand({ catalog }: NodeServices, id: string, caller: Caller): Promise<JobEntry> {
  const job = await findJob(catalog, id, caller);
  if (job.traits.runs) return job;
  throw new UserError(
    'not-a-command',
    `Job ${id} did not come from labreduce each, so it has no runs. Run it again instead.`,
  );
}

/** A running job's runs so far, or its result. */
async function contentsOf(services: NodeServices, id: string, caller: Caller): Promise<Contents> {
  const { catalog, jobs } = services;
  await findCommand(services, id, caller);
  const outcome = catalog.outcome(id);
  const contents = outcome
    ? catalog.isKept(outcome.id) && outcome.result
    : (await jobs.runs(id, caller.signal)).contents;
  if (contents) return contents;
  throw new UserError('runs-gone', `The runs of job ${id} are no longer stored.`);
}

function overviewOf(total: number, contents: Contents | undefined, attempts: AttemptRecord[]): RunsOverview {
  const states: string[] = contents
    ? runStatesOf(contents).map((state) => (state ? (state.failed ? 'f' : 's') : 'w'))
    : Array<string>(total).fill('w');
  const times = { workMs: 0, repeatedMs: 0 };
  for (const { state, task, startMs, endMs, pausedMs = 0 } of attempts) {
    if (state === 'running' && states[task] !== 's') states[task] = 'r';
    const ms = endMs === null ? 0 : Math.max(0, endMs - startMs - pausedMs);
    times.workMs += ms;
    const isMade = /[sf]/.test(states[task]!);
    if (isMade && state !== 'committed' && state !== 'cancelled') times.repeatedMs += ms;
  }
  return { states: states.join(''), ...times };
}

async function newsOf(reader: RunReader): Promise<RunsNews> {
  const news: RunsNews = { failed: [], noted: [], notedCount: 0, clashes: [], clashCount: 0 };
  for await (const run of reader.runs()) {
    if (!run.failure && run.notes.length > 0) news.notedCount++;
    const list = run.failure ? news.failed : run.notes.length > 0 && news.noted;
    if (list && list.length < TOLD_MAX) list.push(await summariseRun(run, run.failure ? undefined : 0));
  }
  const clashes = await findClashes(reader);
  for (const [name, indexes] of clashes.entries().take(TOLD_MAX)) {
    const runs = await Array.fromAsync(reader.runs(indexes), (run) => summariseRun(run, 0));
    news.clashes.push({ name, labels: runs.map(({ label }) => label) });
  }
  return { ...news, clashCount: clashes.size };
}

/** As the job read them, so that they need not be cut again. */
const filesOf = ({ inputs, sides }: JobEntry): Pick<JobEntry, 'inputs' | 'sides'> => ({
  inputs: inputs.map(({ name, dataset }) => ({ name, dataset })),
  sides: sides.map(({ name, dataset }) => ({ name, dataset })),
});

async function retry(
  services: NodeServices,
  input: { id: string; program?: Parameters<typeof commandOf>[0]; options: Record<string, unknown> },
  caller: Caller,
): Promise<RunAnswers['retry']> {
  const { catalog } = services;
  await refresh(catalog, caller.signal);
  let job = await findCommand(services, input.id, caller);
  for (const retries = retriesIn(catalog); retries.has(job.id);) job = retries.get(job.id)!;
  // Before there was privacy, an admin's retry of somebody's job became the admin's.
  requireOwner(catalog, caller, job, 'retry this job');
  const outcome = catalog.outcome(job.id);
  const { id } = job;
  if (!outcome)
    throw new UserError(
      'retry-too-soon',
      `Job ${id} is still running. Follow it with: labreduce wait ${id}`,
      { id },
    );
  if (outcome.state === 'succeeded')
    throw new UserError(
      'nothing-to-retry',
      `Every run has succeeded. Get the result with: labreduce wait ${id}`,
    );
  if (![...job.inputs, ...job.sides].every(({ dataset }) => catalog.isKept(dataset)))
    throw new UserError('input-gone', "This job's input is no longer stored. Start it again from its files.");
  const own = await programOf(services, job, caller.signal);
  const program = input.program ?? own;
  const valuesIn = (some: typeof own): string | false =>
    some.language === 'command' && JSON.stringify(commandOf(some).values ?? null);
  if (valuesIn(program) !== valuesIn(own))
    throw new UserError(
      'retry-other-values',
      'A retry runs on the same files or values. For others, start a new job.',
    );
  const earlier = catalog.isKept(outcome.id) ? catalog.dataset(outcome.id) : undefined;
  const options = Object.entries({ ...job.options, ...input.options });
  const submission = {
    name: job.name,
    program: { platform: own.platform, ...program },
    options: parseInput(jobOptionsSchema, Object.fromEntries(options.filter(([, value]) => value !== null))),
    ...filesOf(job),
    retryOf: { job: id, dataset: earlier?.id },
  };
  const name = earlier && earlier.name !== defaultResultName(id) ? earlier.name : null;
  if (name === null && job.replaces)
    return submitJob(services, { ...submission, replace: true }, job.resultName, caller);
  return submitJob(services, submission, name, caller);
}

export function runCalls(services: NodeServices): Handlers<typeof runCallSchemas, RunAnswers> {
  const read = async <Value>(
    id: string,
    caller: Caller,
    work: (reader: RunReader) => Promise<Value>,
  ): Promise<Value> => {
    const contents = await contentsOf(services, id, caller);
    const chunks = new CorruptionReporter(
      services,
      chunksOf(services, { homes: {} }, services.storage.openChunk),
    );
    return chunks.read(async (open) => {
      using reader = new RunReader(contents, open, caller.signal);
      return await work(reader);
    });
  };
  return {
    compileCommand: ({ line, sources, timeoutMs, ...values }) =>
      compileCommand({ command: line, files: shippedSources(sources), values, timeoutMs }),
    async tryRun({ like, ...given }, caller) {
      const submission = {
        ...given,
        ...(like && filesOf(await findCommand(services, like.id, caller))),
      };
      const prepared = await prepareJob(services, submission, caller, 'whole-trial');
      if (!prepared.manifest.runs) throw new UserError('not-a-command', 'Only a command has runs.');
      const [inputs = [], sides = []] = [prepared.inputs, prepared.sides].map((list) =>
        list.map(({ name, dataset }) => ({ name, contents: dataset.contents })),
      );
      return services.executor.tryRun(
        { ...submission, inputs, sides, owner: caller.person.id },
        like?.index ?? 0,
        caller.signal,
      );
    },
    retry: (input, caller) => retry(services, input, caller),
    async runs({ id }, caller) {
      const job = await findCommand(services, id, caller);
      const { contents, attempts } = await services.jobs.runs(id, caller.signal);
      return overviewOf(Number(job.plan!.runs), contents, attempts);
    },
    runSummaries: ({ id, indexes }, caller): Promise<RunSummary[]> =>
      read(id, caller, (reader) => Array.fromAsync(reader.runs(indexes), (run) => summariseRun(run))),
    runsNews: ({ id }, caller) => read(id, caller, newsOf),
  };
}

/** One file of a run, or with none its standard output. */
export async function runOutput(
  services: NodeServices,
  { id, index, file }: { id: string; index: number; file?: string },
  caller: Caller,
): Promise<AsyncIterable<Uint8Array>> {
  const contents = await contentsOf(services, id, caller);
  const chunks = new CorruptionReporter(services, chunksOf(services, { homes: {} }));
  async function* bytes(): AsyncGenerator<Uint8Array> {
    using reader = new RunReader(contents, chunks.open, caller.signal);
    const [run] = await Array.fromAsync(reader.runs([index]));
    const found = file === undefined ? run?.output() : run?.files.find(({ name }) => name === file)?.read();
    if (!found) throw new UserError('no-such-output', 'That run has not ended, or wrote no such file.');
    yield* found;
  }
  return chunks.stream(bytes());
}
