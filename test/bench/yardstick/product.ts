// One real node on loopback, and the workloads as a user's script would run them.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Lab } from '../../../main/client.ts';
import { Room, type Pc } from '../../support/nodes.ts';

const job = (name: string) => fileURLToPath(new URL(`jobs/${name}.ts`, import.meta.url));

/** Starting the engine is not timed, and after each job a node starts fresh runners for the next. */
export const SETTLE_MS = 500;

export const WORKLOADS = {
  wordcount: { job: 'wordcount', files: { '': 'text.txt' } },
  grep: { job: 'grep', files: { '': 'records.txt' }, params: { pattern: 'XyZ' } },
  sort: { job: 'sort', files: { '': 'records.txt' } },
  aggregate: { job: job('aggregate'), files: { '': 'orders.csv' } },
  median: { job: job('median'), files: { '': 'orders.csv' } },
  join: { job: job('join'), files: { orders: 'orders.csv', users: 'users.csv' } },
  naive: { job: job('naive'), files: { '': 'text.txt' } },
};

export interface Workload {
  job: string;
  /** By the name of the input. */
  files: Record<string, string>;
  params?: Record<string, string>;
  packages?: string[];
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
  async time({ job, files, params, packages }: Workload, out: string): Promise<number> {
    const inputs = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, `@${file}`]));
    const start = performance.now();
    const result = await this.#lab.run(job, [], { inputs, params, packages });
    await result.saveParts(out);
    const seconds = (performance.now() - start) / 1000;
    await result.remove();
    return seconds;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#lab?.close();
    await this.#room[Symbol.asyncDispose]();
  }
}
