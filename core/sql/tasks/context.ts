import type { JobSetup, StageSpec, TaskHost } from '../../engine/types.ts';
import type { Database } from '../database.ts';

/** All that one task of a stage works with. */
export interface StepContext {
  database: Database;
  setup: JobSetup;
  spec: StageSpec;
  host: TaskHost;
  /** For files that are no output. It is emptied when the task ends. */
  workFolder: string;
}
