// Checks a job file's default export. Every task does this, so it is done without zod, which is slow to load.
import { UserError } from '../../errors.ts';
import { READ_OPTION_SPECS, type OptionSpec } from '../../formats/read-option-specs.ts';
import type { ReadOptions } from '../../formats/types.ts';
import type { Emit, Input, InputOptions, Job, Key, Params, Task } from '../../job/index.ts';
import { REDUCERS_MAX } from '../../job/limits.ts';
import type { JobManifest } from '../../job/types.ts';

export type MapFunction = (record: unknown, emit: Emit, task: Task) => unknown;

/** A job with its parameters applied, checked, and with its shorthands expanded. */
export interface CheckedJob {
  /** The job as it was written, which is `this` to its functions. */
  steps: Omit<Job<Input, Key, unknown, unknown>, 'input' | 'map' | 'sides'>;
  /** In `inputs`, `sides` and `maps`, the key '' stands for every name that is not listed. */
  inputs: Record<string, InputOptions>;
  sides: Record<string, InputOptions>;
  maps: Record<string, MapFunction>;
}

type Fields = Record<string, unknown>;
type Rule = [holds: (value: unknown) => boolean, expected: string];

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isText = (value: unknown): boolean => typeof value === 'string';

function oneOf(...choices: string[]): Rule {
  return [
    (value) => choices.includes(value as string),
    `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`,
  ];
}

function whole(least: number, most: number): Rule {
  const holds = (value: unknown): boolean =>
    Number.isInteger(value) && Number(value) >= least && Number(value) <= most;
  return [holds, `a whole number from ${least} to ${most}`];
}

function ruleOf(spec: OptionSpec): Rule {
  if (spec.type === 'flag') return [(value) => typeof value === 'boolean', 'true or false'];
  if (spec.type === 'names')
    return [(value) => Array.isArray(value) && value.every(isText), 'a list of names'];
  if (spec.type === 'choice') return oneOf(...spec.choices);
  const { max } = spec;
  if (spec.type === 'count') return whole(1, max ?? 2 ** 31);
  if (!max) return [isText, 'a string'];
  return [
    (value) => typeof value === 'string' && value !== '' && value.length <= max,
    `1 to ${max} characters`,
  ];
}

function isCellChoice(choice: unknown): boolean {
  const [isKind] = oneOf('string', 'number', 'exact', 'auto', 'row');
  return isFields(choice) ? isText(choice.column) && isKind(choice.as) : isKind(choice);
}

const STEP: Rule = [
  (value) => Object.prototype.toString.call(value) === '[object Function]',
  'a plain function, and not async or a generator. A job has nothing to wait for, and gives its pairs to emit',
];

const JOB_RULES: Record<string, Rule> = {
  inputs: [isFields, 'an object that says how to read each named input'],
  sides: [isFields, 'an object that says how to read each side file'],
  combine: [
    (value) => (isFields(value) ? [value.start, value.add, value.merge] : [value]).every(STEP[0]),
    'a plain function, or an object with the functions start, add and merge',
  ],
  reduce: STEP,
  sortValuesBy: STEP,
  setup: STEP,
  teardown: STEP,
  partition: [
    (value) => value === 'hash' || value === 'range' || STEP[0](value),
    "'hash', 'range' or a plain function",
  ],
  reducers: whole(0, REDUCERS_MAX),
  splits: whole(1, 100_000),
};

const { encoding, recordSeparator, ...otherRules } = mapValues(READ_OPTION_SPECS, ruleOf) as Record<
  keyof typeof READ_OPTION_SPECS,
  Rule
>;

/** In the order in which an error lists them. */
const INPUT_RULES: Record<keyof InputOptions, Rule> = {
  format: oneOf('lines', 'words', 'csv', 'jsonl', 'binary', 'files', 'pairs'),
  contains: [isText, 'a string'],
  recordSeparator,
  select: [
    (value) => isFields(value) && Object.values(value).every(isCellChoice),
    "an object such as { city: 'string', cents: 'number' }",
  ],
  ...otherRules,
  encoding,
};

const ONLY_FOR = { contains: 'lines', recordSeparator: 'lines', select: 'csv' } as const;

function check(value: unknown, [holds, expected]: Rule, name: string): void {
  if (!holds(value))
    throw new UserError('job-invalid', `The job's ${name} must be ${expected}.`, {
      fault: 'value',
      name,
      expected,
    });
}

function checkFields(fields: Fields, rules: Record<string, Rule>, prefix: string): void {
  for (const [name, rule] of Object.entries(rules)) {
    if (fields[name] !== undefined) check(fields[name], rule, prefix + name);
  }
}

function checkInput(input: unknown, name: string): InputOptions {
  const options = isFields(input) ? input : { format: input };
  check(options.format, INPUT_RULES.format, isFields(input) ? `${name}.format` : name);
  checkFields(options, INPUT_RULES, `${name}.`);
  const unknown = Object.keys(options).find((option) => !Object.hasOwn(INPUT_RULES, option));
  if (unknown)
    throw new UserError(
      'job-invalid',
      `The job's ${name} has no option ${unknown}. It has ${Object.keys(INPUT_RULES).join(', ')}.`,
      { fault: 'option', name, option: unknown, choices: Object.keys(INPUT_RULES).join(', ') },
    );
  for (const [option, format] of Object.entries(ONLY_FOR)) {
    if (options[option] === undefined || options.format === format) continue;
    throw new UserError(
      'job-invalid',
      `The job's ${name} has ${option}, which works only with the format '${format}'.`,
      { fault: 'format', name, option, format },
    );
  }
  return options as unknown as InputOptions;
}

function mapValues<From, To>(
  byName: Record<string, From>,
  change: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(byName).map(([name, value]) => [name, change(value, name)]));
}

/** The entry for a named input or side file, or else the one that stands for all. */
export function lookUp<T>(byName: Record<string, T>, name: string): T | undefined {
  return byName[Object.hasOwn(byName, name) ? name : ''];
}

/** Names from Hadoop and mrjob. They are refused, because ignoring them would give a wrong result. */
const MISNAMED = { reducer: 'reduce', combiner: 'combine', partitioner: 'partition', cleanup: 'teardown' };

/** Turns a job file's default export into a job, or says what is wrong with it. */
export function checkJob(definition: unknown, params: Params): CheckedJob {
  const job: unknown = typeof definition === 'function' ? definition({ ...params }) : definition;
  if (!isFields(job) || job.map === undefined) {
    throw new UserError(
      'job-invalid',
      'The job has no map. A job file ends with: export default defineJob({ map(line, emit) { … } })',
      { fault: 'no-map' },
    );
  }
  checkFields(job, JOB_RULES, '');
  for (const [wrong, right] of Object.entries(MISNAMED)) {
    if (wrong in job && !(right in job))
      throw new UserError('job-invalid', `The job has a field ${wrong}. Call it ${right}.`, {
        fault: 'misnamed',
        wrong,
        right,
      });
  }
  if (job.combine && job.sortValuesBy) {
    throw new UserError(
      'job-invalid',
      'The job has both combine and sortValuesBy, but combine leaves one value to sort. Remove one.',
      { fault: 'combine-and-sort' },
    );
  }
  const maps = isFields(job.map) ? job.map : { '': job.map };
  for (const [name, map] of Object.entries(maps)) check(map, STEP, name ? `map.${name}` : 'map');
  const inputs = mapValues((job.inputs ?? {}) as Fields, (input, name) =>
    checkInput(input, `inputs.${name}`),
  );
  if (job.input !== undefined || !job.inputs) inputs[''] = checkInput(job.input ?? 'lines', 'input');
  const unmapped = Object.keys(inputs).find((name) => !lookUp(maps, name));
  if (unmapped !== undefined)
    throw new UserError('job-invalid', `The job's map has no function for the input "${unmapped}".`, {
      fault: 'unmapped',
      name: unmapped,
    });
  const sides = mapValues((job.sides ?? {}) as Fields, (side, name) => checkInput(side, `sides.${name}`));
  return {
    steps: job,
    inputs,
    sides: { '': { format: 'lines' }, ...sides },
    maps: maps as CheckedJob['maps'],
  };
}

export function describeJob(definition: unknown, params: Params): JobManifest {
  const { steps, inputs, sides } = checkJob(definition, params);
  return {
    inputs: mapValues(inputs, readOptionsOf),
    sides: mapValues(sides, readOptionsOf),
    partition: typeof steps.partition === 'function' ? 'custom' : (steps.partition ?? 'hash'),
    reducers: steps.reducers,
    splits: steps.splits,
    combines: steps.combine !== undefined,
    reduces: steps.reduce !== undefined,
    programs: [],
  };
}

/** How an input must be cut. Its other options only change how its records are read. */
function readOptionsOf({
  format,
  columns,
  contains: _contains,
  select: _select,
  ...rest
}: InputOptions): ReadOptions {
  return {
    ...rest,
    format: format === 'words' ? 'lines' : format,
    ...(columns && { columns: [...columns] }),
  };
}
