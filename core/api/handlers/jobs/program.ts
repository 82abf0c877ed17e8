import { decodeProgram } from '../../../job/stored-program.ts';
import type { Program } from '../../../job/types.ts';
import type { JobEntry } from '../../../storage/catalog/entries.ts';
import type { ClusterServices } from '../../server/services.ts';

export async function programOf(
  { storage }: ClusterServices,
  job: JobEntry,
  signal: AbortSignal,
): Promise<Program> {
  return decodeProgram(await storage.readBlob(job.program.id, signal));
}
