import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import type { Events, JobSummary } from '../../core/api/contract/calls.ts';
import type { Connection } from '../../core/api/client/connection.ts';

export type JobSource = Pick<Connection, 'call' | 'stream'>;

export interface JobWatcher {
  /** Whether a window is open. The event stream makes every PC send live figures, so it is read only when needed. */
  wanted(): boolean;
  node(): JobSource | undefined;
  onProgress(fraction: number | null): void;
  onEnd(job: JobSummary): void;
}

/** Follows the jobs of the OS account that runs the app, and never those of somebody who has signed in. */
export class OwnJobs {
  readonly #watcher: JobWatcher;
  #running = new Set<string>();
  #listening: AbortController | undefined;

  constructor(watcher: JobWatcher) {
    this.#watcher = watcher;
  }

  reconsider(): void {
    const needed = this.#watcher.node() && (this.#watcher.wanted() || this.#running.size > 0);
    if (needed && !this.#listening) {
      this.#listening = new AbortController();
      void this.#keepListening(this.#listening.signal);
    } else if (!needed) {
      this.#listening?.abort();
      this.#listening = undefined;
    }
  }

  async #keepListening(signal: AbortSignal): Promise<void> {
    // The stream also ends when the node joins another cluster.
    while (!signal.aborted) {
      await this.#listen(signal).catch(() => {});
      await sleep(1000, undefined, { ref: false });
    }
  }

  async #listen(signal: AbortSignal): Promise<void> {
    const node = this.#watcher.node();
    if (!node) return;
    const { person, signedIn } = await node.call('session', {}, signal);
    const parser = createParser({
      onEvent: ({ event, data }) => {
        if (event === 'activity') this.#seeActivity(JSON.parse(data) as Events['activity']);
        if (event !== 'jobs') return;
        // The system keeps a notification after its person has signed out, for the account's next user to read.
        const jobs = signedIn ? [] : (JSON.parse(data) as Events['jobs']);
        this.#seeJobs(jobs.filter(({ owner }) => owner.id === person.id));
      },
    });
    const decoder = new TextDecoder();
    for await (const bytes of node.stream('events', { signal }))
      parser.feed(decoder.decode(bytes, { stream: true }));
  }

  #seeJobs(jobs: JobSummary[]): void {
    const ended = jobs.filter(({ id, state }) => state !== 'running' && this.#running.has(id));
    this.#running = new Set(jobs.filter(({ state }) => state === 'running').map(({ id }) => id));
    for (const job of ended) this.#watcher.onEnd(job);
    if (this.#running.size === 0) this.#watcher.onProgress(null);
    this.reconsider();
  }

  #seeActivity({ jobs }: Events['activity']): void {
    const own = jobs.filter(({ id }) => this.#running.has(id));
    if (own.length === 0) return;
    this.#watcher.onProgress(own.reduce((sum, { fraction }) => sum + fraction, 0) / own.length);
  }
}
