// Runs the steps of SQL jobs. One runner serves one person's queries, one after another, with one DuckDB.
import { mkdtempDisposableSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Database, SqlError } from '../../sql/database.ts';
import { runStep, type Step } from '../../sql/tasks/steps.ts';
import type { Start } from '../runner/protocol.ts';
import type { LoadedJob } from './language.ts';
import type { StageSpec } from '../../engine/types.ts';
import { UserError } from '../../errors.ts';

const PROGRESS_EVERY_MS = 100;

export async function loadSql({ folders, memoryBytes }: Start): Promise<LoadedJob<StageSpec>> {
  const { inputs, temporary } = folders!;
  const database = await Database.open({
    folders: [inputs, dirname(temporary)],
    spillFolder: join(temporary, 'spill'),
    memoryBytes: memoryBytes!,
  });
  return {
    describe() {
      throw new Error('A query is planned, not described.');
    },
    async run(setup, spec, host) {
      using work = mkdtempDisposableSync(join(temporary, 'step-'));
      let seen = 0n;
      using _reporting = setInterval(() => {
        const { percentage, rows_processed: rows } = database.connection.progress;
        if (rows !== seen) host.progress(Math.max(0, percentage) / 100);
        seen = rows;
      }, PROGRESS_EVERY_MS);
      const step = JSON.parse(spec.step) as Step;
      return await runStep(step, { database, setup, spec, host, workFolder: work.path }).catch(
        (error: unknown) => {
          throw error instanceof SqlError ? explained(error, memoryBytes!) : error;
        },
      );
    },
    locate: () => undefined,
  };
}

/** A fault of the disk is the PC's, and any other the query's. */
function explained({ reason, facts, message }: SqlError, memoryBytes: number): Error {
  if (/No space left|quota exceeded|not enough space/i.test(reason))
    return Object.assign(new Error(message), { code: 'ENOSPC' });
  // A chunk has passed its checksums by now, so the fault came with the file.
  const unread = /^Failed to read file "[^"]*[/\\]in[/\\]\w+": (.*)/.exec(reason)?.[1];
  if (unread && facts.exception_type !== 'IO') {
    const text = `A Parquet file that was read is damaged (${unread}). Copy or save it again, and store it anew.`;
    return new UserError('query-failed', text, { reason: text });
  }
  if (facts.exception_type === 'IO') return Object.assign(new Error(message), { syscall: 'read' });
  if (facts.exception_type === 'Out of Memory') {
    const advice =
      'The query needs more memory than a task has, for work that cannot go to disk, such as a list or a median of one huge group. Raise --memory.';
    return new UserError('out-of-memory', advice, { memoryBytes });
  }
  const [first = ''] = reason.split('\n');
  return new UserError('query-failed', first, { reason: first });
}
