// The columns that the forms offer. They come from each table's schema, and for a later step from the steps before it.
import { useMemo, useState } from 'react';
import useSWR from 'swr';
import type { Answers } from '../../../core/api/contract/calls.ts';
import { ONCE, problemOf, useCall } from '../../api/client.ts';
import { hasColumns, schemaOf } from '../../data/schema.ts';
import { explain } from '../actions.ts';
import { datasetFor, readingOf, stepsOf, typingOf, type Draft } from '../draft/draft.ts';
import { inputNamesOf, programChoiceOf, sampleRequestOf } from '../draft/request.ts';
import type { Columns, JobColumns } from '../forms/builtins.ts';
import type { Input, Sample } from './preview.ts';
import { mainInput } from './reads.ts';
import { useDebounced } from '../../parts/hooks.ts';

const TYPING_MS = 200;

const namesOf = (columns: { name: string }[]): string[] => columns.map(({ name }) => name);

/** The schema of an input that is a table. Picked files have that of their first part. */
export function useSchema(
  input: Input | null,
  sample: Sample,
): { data?: Answers['schema']; error?: unknown } {
  const summary = useCall('dataset', input && sample.dataset ? { dataset: sample.dataset } : null).data;
  const isTable = summary && hasColumns(summary);
  const asked =
    input && isTable
      ? typeof input.source === 'string'
        ? { dataset: input.source, reading: input.reading }
        : { dataset: summary.id, reading: typingOf(input.reading) }
      : null;
  const { data, error } = useCall('schema', asked);
  // While other options are being tried on the same files, the last answer stands, so that no menu closes under the user.
  const [last, setLast] = useState<{ source?: Input['source']; data?: Answers['schema'] }>({});
  if (data && data !== last.data) setLast({ source: input!.source, data });
  const stands = last.source === input?.source && !sample.error && isTable !== false;
  return { data: data ?? (stands ? last.data : undefined), error };
}

/** After a step that is not filled in there are none to offer. After any other fault they are not known, and are typed. */
async function columnsOfSteps(
  draft: Draft,
  main: Columns['main'],
  sample: string | undefined,
): Promise<JobColumns> {
  const { job } = draft;
  if (job.kind !== 'builtin') return {};
  const found: JobColumns = {};
  for (const [index, { id, builtin, right }] of stepsOf(job).entries()) {
    const dataset = builtin === 'join' && datasetFor(draft, right);
    const second = dataset
      ? await schemaOf({ dataset, reading: readingOf(draft, dataset) }).then(namesOf, () => null)
      : null;
    found[id] = { main, second };
    if (index === 0 || !main) continue;
    const before = { ...draft, job: { ...job, more: job.more!.slice(0, index - 1) } };
    const choice = programChoiceOf(before.job, found);
    const request = sampleRequestOf(before, choice, inputNamesOf(before.job), sample);
    found[id].main = await explain(choice.source, request).then(
      ({ columns }) => namesOf(columns),
      (error: unknown) =>
        problemOf(error).code === 'param-missing' || request.inputs.some((input) => !input.dataset)
          ? []
          : null,
    );
  }
  return found;
}

export function useJobColumns(draft: Draft, sample: Sample): JobColumns {
  const { job, others, readings, staged } = draft;
  const schema = useSchema(job.kind === 'builtin' ? mainInput(draft) : null, sample).data;
  const main = useMemo(() => (schema ? namesOf(schema.columns) : null), [schema]);
  const steps = job.kind === 'builtin' ? stepsOf(job) : [];
  // The last step's parameters change no menu.
  const deciding = steps.map((step, index) => (index < steps.length - 1 ? step : { ...step, params: {} }));
  const key = JSON.stringify([deciding, main, sample.dataset, others, readings, staged?.reading]);
  const isDue = useDebounced(key, TYPING_MS) === key && !sample.pending;
  const found = useSWR(isDue && ['columns', key], () => columnsOfSteps(draft, main, sample.dataset), {
    ...ONCE,
    keepPreviousData: true,
  }).data;
  return useMemo(() => ({ ...found, 0: { main, second: found?.[0]?.second ?? null } }), [found, main]);
}
