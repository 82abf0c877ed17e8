// Runs JavaScript, Python and Streaming jobs on the engine, inside a runner.
// Each language implements LoadedJob, and load.ts chooses among them.
import type { JobSetup, StageSpec, TaskHost, TaskSpec, TaskResult } from '../../engine/types.ts';
import type { Failure, JobOptions, Program, JobManifest } from '../../job/types.ts';
import type { Start } from '../runner/protocol.ts';

/** A loaded program. Each call starts from a fresh instance of the job's module. */
export interface LoadedJob<Spec extends TaskSpec | StageSpec = TaskSpec> {
  describe(params: JobOptions['params']): JobManifest;
  run(setup: JobSetup, spec: Spec, host: TaskHost): TaskResult | Promise<TaskResult>;
  /** The line of the job's own code from which an error came. */
  locate(thrown: unknown): Failure['at'];
}

export type Print = (text: string) => void;

export type Loader = (start: Start, print: Print) => Promise<LoadedJob<TaskSpec | StageSpec>>;

export function sourceLine({ sources }: Program, file: string, line: number): Failure['at'] {
  const text = sources.find(({ name }) => name === file)?.text.split(/\r\n?|\n/)[line - 1];
  return text === undefined ? undefined : { file, line, text: text.trim().slice(0, 200) };
}
