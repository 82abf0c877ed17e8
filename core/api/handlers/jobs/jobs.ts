// The calls that compile, try, submit, list and cancel jobs.
// The rest of this folder prepares a job's inputs, streams events, and keeps the editor's drafts.
import { UserError } from '../../../errors.ts';
import { builtinProgram, tableStepsProgram, upToDate } from '../../../job/builtin-programs.ts';
import { nameKey } from '../../../storage/catalog/setting-keys.ts';
import type { Answers, callSchemas } from '../../contract/calls.ts';
import type { Handlers } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { granteesCalled } from '../access/sharing.ts';
import { findJob, fullNameOf, refresh, requireJobName } from '../data/lookup.ts';
import { addChecked } from '../data/pending-entries.ts';
import { latestJobs, summariseJob, summariseJobs } from '../data/summaries.ts';
import { describeJob } from './describe.ts';
import { detailOf } from './skips.ts';
import { programOf } from './program.ts';
import {
  describeTableSteps,
  explainTableSteps,
  submitTableSteps,
  tableStepsSql,
  tryTableSteps,
} from './table-steps.ts';
import { prepareJob, submitJob } from './submit.ts';
import { shippedSources } from '../../../job/streaming/scripts.ts';
import { queryProgram } from '../../../job/query-program.ts';
import { explainQuery, findTables, submitQuery, tryQuery } from './query.ts';

type Calls = Handlers<typeof callSchemas, Answers>;

function submitAny(
  ...[services, submission, ...rest]: Parameters<typeof submitJob>
): Promise<Answers['submit']> {
  const { tableSteps, language } = submission.program;
  return (tableSteps ? submitTableSteps : language === 'sql' ? submitQuery : submitJob)(
    services,
    submission,
    ...rest,
  );
}

export function jobCalls(
  services: NodeServices,
): Pick<
  Calls,
  | 'compile'
  | 'describe'
  | 'tryJob'
  | 'submit'
  | 'toSql'
  | 'queryTables'
  | 'explain'
  | 'runAgain'
  | 'renameJob'
  | 'forgetJob'
  | 'jobs'
  | 'job'
  | 'jobDetail'
  | 'jobProgram'
  | 'cancel'
> {
  const { catalog, executor, jobs, runtime } = services;
  return {
    async compile(input) {
      if ('builtin' in input) return builtinProgram(input.builtin);
      if ('steps' in input) return tableStepsProgram(input.steps);
      if ('sql' in input) return queryProgram(input.sql);
      if (!input.streaming) return (await import('../../../job/compile.ts')).compileSources(input.sources);
      const { commands, properties } = input.streaming;
      const files = shippedSources(input.sources);
      const { compileStreaming } = await import('../../../job/streaming/compile.ts');
      return compileStreaming({ ...commands, files, properties, environment: {} });
    },
    async describe({ program, params }, caller) {
      if (!program.tableSteps) return describeJob(services, program, params, caller);
      const manifest = describeTableSteps(program, params);
      // The inputs are stored next, and the runner starts meanwhile.
      executor.expectStep(caller.person.id);
      return manifest;
    },
    async tryJob(submission, caller) {
      if (submission.program.language === 'command')
        throw new UserError('bad-request', 'A command is tried with tryRun.');
      if (submission.program.tableSteps) return tryTableSteps(services, submission, caller);
      if (submission.program.language === 'sql') return tryQuery(services, submission, caller);
      const purpose = submission.failedOn ? 'whole-trial' : 'first-part';
      const prepared = await prepareJob(services, submission, caller, purpose);
      const [inputs = [], sides = []] = [prepared.inputs, prepared.sides].map((list) =>
        list.map(({ name, dataset }) => ({ name, contents: dataset.contents })),
      );
      return executor.tryJob({ ...submission, inputs, sides, owner: caller.person.id }, caller.signal);
    },
    async submit({ resultName, share, ...submission }, caller) {
      if (submission.name !== undefined) requireJobName(submission.name);
      if (share) await refresh(catalog, caller.signal);
      return submitAny(
        services,
        { ...submission, sharedWith: granteesCalled(catalog, share) },
        resultName,
        caller,
      );
    },
    async queryTables({ program, given }, caller) {
      const { tables } = await findTables(services, program, given, caller);
      return tables.map(({ name, stored }) => ({ name, dataset: stored?.name }));
    },
    explain({ outline, ...request }, caller) {
      const explain = request.program.tableSteps ? explainTableSteps : explainQuery;
      return explain(services, request, caller, outline ? 'outline' : 'whole');
    },
    toSql(request, caller) {
      if (!request.program.tableSteps)
        throw new UserError('bad-request', 'Only table built-ins can be written as SQL.');
      return tableStepsSql(services, request, caller);
    },
    async runAgain({ id }, caller) {
      const job = await findJob(catalog, id, caller);
      if (job.resultColumns?.typedFrom)
        throw new UserError(
          'typing-job',
          "This job read a table's types for a query. Run that query again instead.",
        );

      const [inputs, sides] = [job.inputs, job.sides].map((list) =>
        list.map(({ name, dataset, cutFrom, reading }) => ({ name, dataset: cutFrom ?? dataset, reading })),
      );
      if (![...inputs!, ...sides!].every(({ dataset }) => catalog.isKept(dataset)))
        throw new UserError(
          'input-gone',
          "This job's input is no longer stored. Start it again from its files.",
        );
      const program = upToDate(await programOf(services, job, caller.signal));
      const submission = { name: job.name, program, options: job.options, inputs: inputs!, sides: sides! };
      return submitAny(services, submission, null, caller);
    },
    async renameJob({ id, name }, caller) {
      await refresh(catalog, caller.signal);
      const job = await findJob(catalog, id, caller);
      requireJobName(name);
      if (name !== job.name) await catalog.set(nameKey(job.id), name);
      return null;
    },
    async forgetJob({ id, withResult }, caller) {
      await refresh(catalog, caller.signal);
      const outcome = catalog.outcome(id);
      if (!outcome) {
        const message = `Job ${id} is still running. Stop it first with: labreduce cancel ${id}`;
        throw new UserError('job-running', message, { id });
      }
      const remove = (target: string): Promise<number> =>
        addChecked(catalog, { kind: 'deletion', id: runtime.newId(), at: runtime.wallClock(), target });
      const result = catalog.current(outcome.id);
      const name = result?.name ? fullNameOf(catalog, caller, result) : null;
      if (name !== null && withResult) await remove(outcome.id);
      await remove(id);
      return { result: name };
    },
    async jobs(wanted, caller) {
      await refresh(catalog, caller.signal);
      return summariseJobs(latestJobs(catalog, wanted), catalog, caller);
    },
    job: async ({ id }, caller) => summariseJob(services, await findJob(catalog, id, caller), caller),
    jobDetail: async ({ id }, caller) =>
      detailOf(services, await findJob(catalog, id, caller), caller.signal),
    jobProgram: async ({ id }, caller) =>
      programOf(services, await findJob(catalog, id, caller), caller.signal),
    async cancel({ id }) {
      if (!catalog.outcome(id)) await jobs.cancel(id);
      return null;
    },
  };
}
