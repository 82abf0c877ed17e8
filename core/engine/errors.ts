import { inspect } from 'node:util';
import { isNativeError } from 'node:util/types';
import { fromProblem, UserError, type Problem } from '../errors.ts';
import { COUNTERS_MAX } from '../job/limits.ts';
import type { Failure } from '../job/types.ts';

/** An input record, or for a reduce its key, cut short. */
export type RecordName = NonNullable<Failure['record']>;

/** The job's code or its data is at fault. `cause` is what was thrown, and its stack has the job's own line. */
export class JobError extends Error {
  override readonly name = 'JobError';
  readonly failure: Failure;

  constructor(failure: Failure, cause: unknown) {
    super(failure.message, { cause });
    this.failure = failure;
  }
}

/** A run is missing or corrupt. Run its map again; the reducer is not to blame. */
export class RunLostError extends Error {
  override readonly name = 'RunLostError';
  readonly code = 'run-lost';
  /** Its index in the task spec's `runs`, which is its split's number. */
  readonly run: number;

  constructor(run: number, options?: ErrorOptions) {
    super(`The output of map ${run} is missing or corrupt.`, options);
    this.run = run;
  }
}

const DEPTH_MAX = 200;
const MESSAGE_LENGTH_MAX = 2000;
const SHOWN_LENGTH_MAX = 200;

export function shorten(text: string): string {
  return (text.length > SHOWN_LENGTH_MAX ? `${text.slice(0, SHOWN_LENGTH_MAX)}…` : text).toWellFormed();
}

export function blameJob(thrown: unknown, record?: RecordName): JobError {
  if (thrown instanceof JobError) return thrown;
  const problem = isExpected(thrown) ? problemOf(thrown) : { code: 'job-threw', message: messageOf(thrown) };
  return new JobError({ ...problem, ...(record && { record }) }, thrown);
}

/** For a failure that ends a call, where no job's page shows its record. */
export function errorOf({ code, message, detail, record }: Failure): UserError {
  if (record?.file === undefined || record.line === undefined) return fromProblem({ code, message, detail });
  const { file, line, text } = record;
  return fromProblem({
    code,
    message: `${file}, line ${line}: ${message}\n  ${text}`,
    detail: { ...detail, file, line },
  });
}

/** A built-in is bundled on its own, so its refusals are known by their name and not by their class. */
function isExpected(thrown: unknown): thrown is Problem {
  return thrown instanceof UserError || (isNativeError(thrown) && thrown.name === 'LabReduceRefusal');
}

/** Shortens the message and details, which may quote a cell of any length. */
function problemOf({ code, message, detail }: Problem): Problem {
  const values = Object.entries(detail ?? {}).map(
    ([name, value]) => [name, typeof value === 'string' ? shorten(value) : value] as const,
  );
  return {
    code,
    message: message.slice(0, MESSAGE_LENGTH_MAX),
    ...(detail && { detail: Object.fromEntries(values) }),
  };
}

function messageOf(thrown: unknown): string {
  if (isNativeError(thrown)) return `${thrown.name}: ${thrown.message}`.slice(0, MESSAGE_LENGTH_MAX);
  return shorten(typeof thrown === 'string' ? thrown : inspect(thrown));
}

export function checkDepth(depth: number): void {
  if (depth <= DEPTH_MAX) return;
  throw new UserError(
    'unsupported-value',
    `A key or value contains itself, or is nested more than ${DEPTH_MAX} deep. Emit a flatter one.`,
    { fault: 'depth', limit: DEPTH_MAX },
  );
}

export function unsupported(role: 'key' | 'value', value: unknown): UserError {
  const type = typeof value === 'object' ? String(value?.constructor?.name) : typeof value;
  const kind = typeof value === 'object' ? `An object of the class ${type}` : `The type ${type}`;
  const others = role === 'key' ? 'or an array' : 'a date, or an array or plain object';
  return new UserError(
    role === 'key' ? 'unsupported-key' : 'unsupported-value',
    `${kind} cannot be a ${role} or part of one. Emit a string, number, bigint, boolean, null, bytes, ${others} of those.`,
    { fault: 'type', type },
  );
}

export function checkOutputBytes(bytes: number, bytesMax: number): void {
  if (bytes <= bytesMax) return;
  throw new UserError(
    'output-too-large',
    `A task wrote more than its limit of ${bytesMax.toLocaleString('en')} bytes. Look for a loop that emits without end, or raise the limit.`,
    { limitBytes: bytesMax },
  );
}

export function tooManyCounters(
  fault = `made more than ${COUNTERS_MAX.toLocaleString('en')} different counters`,
): UserError {
  return new UserError('too-many-counters', `The job ${fault}. To count so many things, emit them as keys.`);
}

/** For a damaged file that the task itself wrote. The code EIO blames the PC and not the job. */
export function damagedTemporary(path: string, cause?: unknown): Error {
  const error = new Error(`The temporary file ${path} was damaged on this PC's disk.`, { cause });
  return Object.assign(error, { code: 'EIO', syscall: 'read' });
}
