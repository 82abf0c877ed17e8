import { thisPlatform } from '../../../job/environments/platform.ts';
import type { JobManifest, JobOptions, Program } from '../../../job/types.ts';
import type { NodeServices } from '../../server/services.ts';

/** Describing loads the job here, which for a Python job takes packages of this PC's platform. */
const loadableHere = (program: Program): Program =>
  program.standIn && program.environment?.platform !== thisPlatform()
    ? { ...program, environment: program.standIn }
    : program;

export const describeJob = (
  { executor }: NodeServices,
  program: Program,
  params: JobOptions['params'],
  signal: AbortSignal,
): Promise<JobManifest> => executor.describe(loadableHere(program), params, signal);
