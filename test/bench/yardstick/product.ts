// One real node on loopback, and the workloads as a user's script would run them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Lab } from '../../../main/client.ts';
import { Room, type Pc } from '../../support/nodes.ts';

const job = (name: string) => fileURLToPath(new URL(`jobs/${name}.ts`, import.meta.url));

/** Starting the engine is not timed, and after each job a node starts fresh runners for the next. */
export const SETTLE_MS = 500;

const [text, records, orders] = ['text.txt', 'records.txt', 'orders.csv'];

/** Each is named for the peers' workload that it answers. What follows a dash says how else it is written. */
export const WORKLOADS: Record<string, Workload> = {
  wordcount: { job: 'wordcount', files: { '': text } },
  grep: { job: 'grep', files: { '': records }, params: { pattern: 'XyZ' } },
  sort: { job: 'sort', files: { '': records } },
  aggregate: {
    query:
      "select city, concat_ws(',', count(*), sum(cents), min(cents), max(cents)) from orders group by city",
    files: { orders },
  },
  median: {
    query: 'select user_id, quantile_disc(cents, 0.5) from orders group by user_id',
    files: { orders },
  },
  join: {
    query: 'select order_id, country from orders join users using (user_id)',
    files: { orders, users: 'users.csv' },
  },
  'aggregate-job': { job: job('aggregate'), files: { '': orders } },
  'median-job': { job: job('median'), files: { '': orders } },
  'join-job': { job: job('join'), files: { orders, users: 'users.csv' } },
  'wordcount-naive': { job: job('wordcount-naive'), files: { '': text } },
  'aggregate-naive': { job: job('aggregate-naive'), files: { '': orders } },
};

export interface Workload {
  /** One of these two. */
  job?: string;
  query?: string;
  /** By the name of the input. */
  files: Record<string, string>;
  params?: Record<string, string>;
  packages?: string[];
}

/** The peers write no header. */
function dropHeaders(folder: string): void {
  for (const part of readdirSync(folder)) {
    const bytes = readFileSync(join(folder, part));
    writeFileSync(join(folder, part), bytes.subarray(bytes.indexOf('\n') + 1));
  }
}

export class Product implements AsyncDisposable {
  readonly #room = new Room();
  readonly #stored = new Set<string>();
  pc!: Pc;
  #lab!: Lab;

  static async start(slots: number, env?: NodeJS.ProcessEnv): Promise<Product> {
    const product = new Product();
    [product.pc] = await product.#room.cluster(1, { args: ['--slots', String(slots)], env });
    const { connect } = await import('../../../dist/client.mjs');
    product.#lab = await connect({ home: product.pc.home });
    return product;
  }

  async store(data: string, { files }: Workload): Promise<void> {
    for (const file of new Set(Object.values(files)).difference(this.#stored)) {
      await this.#lab.put(join(data, file), file);
      this.#stored.add(file);
    }
  }

  /** Seconds from submitting the job until its parts are written. The result is then deleted. */
  async time({ job, query, files, params, packages }: Workload, out: string): Promise<number> {
    const inputs = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, `@${file}`]));
    const start = performance.now();
    const result = await (query
      ? this.#lab.sql(query, [], { inputs })
      : this.#lab.run(job!, [], { inputs, params, packages }));
    await result.saveParts(out);
    const seconds = (performance.now() - start) / 1000;
    if (query) dropHeaders(out);
    await result.remove();
    return seconds;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#lab?.close();
    await this.#room[Symbol.asyncDispose]();
  }
}
