// What a runner and its programs may use together, and what is said when they pass it.
import prettyBytes from 'pretty-bytes';
import type { Failure } from '../../job/types.ts';
import type { Call, Limits } from '../runner/protocol.ts';
import type { SandboxLimits } from '../sandbox/types.ts';

const PROCESSES_MAX = 256;
/** What a runner needs for itself, which the job is not charged for. */
const RUNNER_BYTES = 96 * 2 ** 20;
/** A guarded runner may hold Python too, and its own watchdog can name the record at fault, so that goes first. */
const GUARDED_RUNNER_BYTES = 512 * 2 ** 20;
const SCRATCH_BYTES_MIN = 2 ** 30;

export function sandboxLimits(call: Call, limits: Limits, guarded: boolean): SandboxLimits {
  const memoryBytes = Math.min(limits.memoryBytes, limits.pcMemoryBytes);
  return {
    memoryBytes: memoryBytes + (guarded ? GUARDED_RUNNER_BYTES : RUNNER_BYTES),
    processes: PROCESSES_MAX,
    scratchBytes:
      SCRATCH_BYTES_MIN +
      (call.kind === 'task'
        ? 2 * mergedBytes(call)
        : call.kind === 'runs'
          ? call.inputBytes + 2 * call.outputBytesMax
          : 0),
  };
}

/** While files are merged, their bytes are on the disk twice. */
function mergedBytes({ setup, spec }: Extract<Call, { kind: 'task' }>): number {
  const runs = spec.kind === 'reduce' ? spec.runs : spec.kind === 'stage' ? spec.reads.flat() : [];
  return runs.reduce((total, { bytes }) => total + bytes, setup.options.outputBytesMax);
}

export const tooManyProcesses = (): Failure => ({
  code: 'too-many-processes',
  message: `A task had more than ${PROCESSES_MAX} processes at once, and was stopped. It may be starting them without end.`,
  detail: { processes: PROCESSES_MAX },
});

export const scratchFull = (scratchBytes: number): Failure => ({
  code: 'scratch-full',
  message: `A task wrote more than ${prettyBytes(scratchBytes)} of temporary files, and was stopped. It may be writing without end.`,
  detail: { scratchBytes },
});
