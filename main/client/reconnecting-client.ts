import { setTimeout as delay } from 'node:timers/promises';
import type { Followed, JobSummary } from '../../core/api/contract/calls.ts';
import type { Connection } from '../../core/api/client/connection.ts';
import { UserError } from '../../core/errors.ts';
import type { Failure } from '../../core/job/types.ts';
import type { JobProgress } from '../../core/scheduler/types.ts';
import { findNode } from '../find-node.ts';

const RESTART_MS_MAX = 120_000;
const RETRY_MS = 250;

export interface Following {
  signal?: AbortSignal;
  onProgress?: (progress: JobProgress) => void;
  onNodeLost?: () => void;
}

/** A connection to this PC's node that follows a job through that node's restart. */
export class ReconnectingClient implements Disposable {
  node: Connection;
  readonly #home: string;

  constructor(home: string, node: Connection) {
    this.#home = home;
    this.node = node;
  }

  async follow(id: string, following: Following): Promise<JobSummary> {
    for (;;) {
      try {
        for await (const line of this.node.lines('follow', { options: { id }, signal: following.signal })) {
          const followed = JSON.parse(line) as Followed;
          if ('ended' in followed) return followed.ended;
          following.onProgress?.(followed.progress);
        }
      } catch (error) {
        following.signal?.throwIfAborted();
        if (!(error instanceof UserError) || error.code !== 'node-lost') throw error;
      }
      following.onNodeLost?.();
      await this.#reconnect(id, following.signal);
    }
  }

  async #reconnect(jobId: string, signal?: AbortSignal): Promise<void> {
    for (const start = performance.now(); performance.now() - start < RESTART_MS_MAX;) {
      await delay(RETRY_MS, null, { signal });
      // Somebody else may have signed in since.
      const node = await findNode(this.#home, { session: this.node.session });
      if (!node) continue;
      this.node[Symbol.dispose]();
      this.node = node;
      return;
    }
    throw new UserError(
      'node-lost',
      `This PC's node has stopped, but the job is safe. From any PC, run: labreduce wait ${jobId}`,
    );
  }

  [Symbol.dispose](): void {
    this.node[Symbol.dispose]();
  }
}

export function describeFailure({ message, at, record }: Failure): string {
  const place = [record?.file, record?.line !== undefined && `line ${record.line}`]
    .filter(Boolean)
    .join(', ');
  const lines = [
    message,
    at && `  in the job at ${at.file}:${at.line}: ${at.text.trim()}`,
    record && (place ? `  on ${place}: ${record.text}` : `  on the key: ${record.text}`),
  ];
  return lines.filter(Boolean).join('\n');
}

/** The id of the job's result. */
export function requireResult(job: JobSummary): string {
  const later = job.runs?.retriedAs;
  if (later && !job.result)
    throw new UserError(
      'job-retried',
      `Job ${job.id} was retried. Its runs are now with: labreduce wait ${later}`,
    );
  if (job.state === 'cancelled') throw new UserError('job-cancelled', `Job ${job.id} was cancelled.`);
  if (job.failure)
    throw new UserError(job.failure.code, `${job.name} failed: ${describeFailure(job.failure)}`, {
      job: job.id,
    });
  if (job.result) return job.result;
  throw new UserError(
    'result-gone',
    `Job ${job.id} succeeded, but its result is no longer stored. Run it again.`,
  );
}
