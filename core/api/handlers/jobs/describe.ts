import { thisPlatform } from '../../../job/environments/platform.ts';
import type { JobManifest, JobOptions, Program } from '../../../job/types.ts';
import type { Caller } from '../../server/call-group.ts';
import { requireEnvironments } from '../data/lookup.ts';
import type { NodeServices } from '../../server/services.ts';

/** Describing loads the job here, which for a Python job takes packages of this PC's platform. */
const loadableHere = (program: Program): Program =>
  program.standIn && program.environment?.platform !== thisPlatform()
    ? { ...program, environment: program.standIn }
    : program;

export function describeJob(
  { catalog, executor }: NodeServices,
  program: Program,
  params: JobOptions['params'],
  caller: Caller,
): Promise<JobManifest> {
  requireEnvironments(catalog, program, caller);
  return executor.describe(loadableHere(program), params, caller.signal, caller.person.id);
}
