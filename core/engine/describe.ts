import { z } from 'zod';
import { UserError } from '../errors.ts';
import { formatSchema, readingSchema, type Reading } from '../formats/types.ts';
import type { Emit, InputOptions, Job, Params, Task } from '../job/index.ts';
import { REDUCERS_MAX, type Traits } from '../job/types.ts';

export type MapFunction = (record: unknown, emit: Emit, task: Task) => unknown;

/** A job with its parameters applied, checked, and with one way of saying each thing. */
export interface CheckedJob extends Omit<Job, 'input' | 'map' | 'sides'> {
  /** The key '' stands for every input that is not listed, in these three. */
  inputs: Record<string, InputOptions>;
  sides: Record<string, InputOptions>;
  maps: Record<string, MapFunction>;
}

const step = z
  .custom<never>((value) => typeof value === 'function', 'must be a function')
  .refine(
    (value) => Object.prototype.toString.call(value) === '[object Function]',
    'cannot be async or a generator. Write a plain function that calls emit: a job has nothing to wait for',
  );

const inputSchema = z.preprocess(
  (input) => (typeof input === 'string' ? { format: input } : input),
  z
    .strictObject({
      ...readingSchema.omit({ chunkBytes: true }).shape,
      format: z.enum([...formatSchema.options, 'words']),
      contains: z.string().optional(),
      select: z.record(z.string(), z.enum(['string', 'number'])).optional(),
    })
    .refine(
      (input) => input.contains === undefined || input.format === 'lines',
      'has `contains`, which is for lines',
    )
    .refine(
      (input) => input.select === undefined || input.format === 'csv',
      'has `select`, which is for csv',
    ),
);

// Unknown fields pass: a job may keep its own state and helpers beside its steps.
const jobSchema = z.object({
  input: inputSchema.optional(),
  inputs: z.record(z.string(), inputSchema).optional(),
  sides: z.record(z.string(), inputSchema).optional(),
  maps: z.record(z.string(), step),
  combine: step.optional(),
  reduce: step.optional(),
  sortValuesBy: step.optional(),
  setup: step.optional(),
  teardown: step.optional(),
  partition: z.union([z.enum(['hash', 'range']), step], "must be 'hash', 'range' or a function").optional(),
  reducers: z.int().min(0).max(REDUCERS_MAX).optional(),
  splits: z.int().min(1).max(100_000).optional(),
});

/** Turns a job file's default export into a job, or says what is wrong with it. */
export function checkJob(definition: unknown, params: Params): CheckedJob {
  const job: unknown = typeof definition === 'function' ? definition({ ...params }) : definition;
  if (typeof job !== 'object' || job === null || !('map' in job)) {
    throw invalid(
      'The job has no map. A job file ends with: export default defineJob({ map(line, emit) { … } })',
    );
  }
  const parsed = jobSchema.safeParse({
    ...job,
    maps: typeof job.map === 'object' ? job.map : { '': job.map },
  });
  if (!parsed.success) {
    const { path, message, code } = parsed.error.issues[0]!;
    const field = path.filter(Boolean).join('.').replace(/^maps/, 'map');
    throw invalid(
      `The job's ${field}${code === 'custom' || code === 'invalid_union' ? '' : ' is wrong.'} ${message}.`,
    );
  }
  const { input, inputs, sides, ...steps } = parsed.data;
  if (steps.combine && steps.sortValuesBy) {
    throw invalid(
      'The job has both combine and sortValuesBy, but combine leaves one value to sort. Remove one.',
    );
  }
  const unmapped = Object.keys(inputs ?? { '': input }).find((name) => !lookUp(parsed.data.maps, name));
  if (unmapped !== undefined) throw invalid(`The job's map has no function for the input "${unmapped}".`);
  return {
    ...steps,
    inputs: inputs && !input ? inputs : { ...inputs, '': input ?? { format: 'lines' } },
    sides: { '': { format: 'lines' }, ...sides },
  };
}

function invalid(message: string): UserError {
  return new UserError('job-invalid', message);
}

/** The entry for a named input or side file, or else the one that stands for all. */
export function lookUp<T>(byName: Record<string, T>, name: string): T | undefined {
  return byName[Object.hasOwn(byName, name) ? name : ''];
}

export function describeJob(definition: unknown, params: Params): Traits {
  const job = checkJob(definition, params);
  return {
    inputs: readings(job.inputs),
    sides: readings(job.sides),
    partition: typeof job.partition === 'function' ? 'custom' : (job.partition ?? 'hash'),
    reducers: job.reducers,
    splits: job.splits,
    combines: job.combine !== undefined,
    reduces: job.reduce !== undefined,
    programs: [],
  };
}

/** How each input must be cut. The other options only change how its records are read. */
function readings(inputs: Record<string, InputOptions>): Record<string, Reading> {
  return Object.fromEntries(
    Object.entries(inputs).map(([name, input]) => [
      name,
      readingSchema.parse({ ...input, format: input.format === 'words' ? 'lines' : input.format }),
    ]),
  );
}
