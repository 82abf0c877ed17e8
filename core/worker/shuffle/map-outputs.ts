import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Run } from '../../engine/types.ts';
import { VERSION } from '../../installed.ts';
import type { Log } from '../../runtime.ts';

const LABEL_ENDING = '.json';

/** Saved beside a preserved output. Another version may write its runs differently, so it makes them again. */
const labelSchema = z.object({
  version: z.literal(VERSION),
  job: z.string(),
  attempt: z.string(),
  offsets: z.array(z.int().min(0)),
  note: z.base64(),
});

interface MapOutput {
  /** Alone in a folder of the scratch folder. */
  path: string;
  offsets: number[];
  /** A second name for the file, which outlives a restart. */
  preserved?: string;
}

export interface OutputPorts {
  /** On the same disk as the scratch folder, and not emptied at start. */
  keptFolder: string;
  newPath(): string;
  remove(path: string): void;
  log: Log;
}

export interface Recovered {
  job: string;
  attempt: string;
  note: Uint8Array;
}

/** The outputs of the maps that ran on this PC. */
export class MapOutputs {
  readonly #ports: OutputPorts;
  /** By job, then by attempt. */
  readonly #outputs = new Map<string, Map<string, MapOutput>>();

  constructor(ports: OutputPorts) {
    this.#ports = ports;
  }

  keep(job: string, attempt: string, output: MapOutput): void {
    this.#outputs.set(job, (this.#outputs.get(job) ?? new Map<string, MapOutput>()).set(attempt, output));
  }

  run(job: string, attempt: string, partition: number): Run | undefined {
    const output = this.#outputs.get(job)?.get(attempt);
    const [start, end] = [output?.offsets[partition], output?.offsets[partition + 1]];
    if (!output || start === undefined || end === undefined) return undefined;
    return { path: output.path, offset: start, bytes: end - start };
  }

  /** The run, unless its file has been deleted or cut short. */
  async intactRun(job: string, attempt: string, partition: number): Promise<Run | undefined> {
    const run = this.run(job, attempt, partition);
    if (!run?.bytes) return run;
    const status = await stat(run.path).catch(() => undefined);
    return status && status.size >= run.offset + run.bytes ? run : undefined;
  }

  discard(job: string, attempt: string): void {
    const output = this.#outputs.get(job)?.get(attempt);
    if (!output) return;
    this.#outputs.get(job)!.delete(attempt);
    this.#ports.remove(dirname(output.path));
    if (output.preserved) this.#removePreserved(output.preserved);
  }

  /** Outputs that were not preserved are in the job's folder, and are deleted with it. */
  release(job: string): void {
    for (const [attempt, { preserved }] of this.#outputs.get(job) ?? [])
      if (preserved) this.discard(job, attempt);
    this.#outputs.delete(job);
  }

  /** If this fails, as on a disk without hard links, the map only runs again after a restart. */
  preserve(job: string, attempt: string, note: Uint8Array): void {
    const output = this.#outputs.get(job)?.get(attempt);
    if (!output || output.preserved) return;
    const label = {
      version: VERSION,
      job,
      attempt,
      offsets: output.offsets,
      note: Buffer.from(note).toString('base64'),
    };
    output.preserved = join(this.#ports.keptFolder, crypto.randomUUID());
    try {
      mkdirSync(this.#ports.keptFolder, { recursive: true });
      linkSync(output.path, output.preserved);
      writeFileSync(output.preserved + LABEL_ENDING, JSON.stringify(label));
    } catch (error) {
      this.#ports.log.debug({ error }, 'Could not preserve a map output');
    }
  }

  /** Takes back what was preserved before the node started, and deletes whatever cannot be read. */
  recover(): Recovered[] {
    const { keptFolder } = this.#ports;
    if (!existsSync(keptFolder)) return [];
    const names = new Set(readdirSync(keptFolder).map((name) => name.replace(LABEL_ENDING, '')));
    return [...names].flatMap((name) => {
      const preserved = join(keptFolder, name);
      const path = join(this.#ports.newPath(), name);
      try {
        const { job, attempt, offsets, note } = labelSchema.parse(
          JSON.parse(readFileSync(preserved + LABEL_ENDING, 'utf8')),
        );
        mkdirSync(dirname(path));
        linkSync(preserved, path);
        this.keep(job, attempt, { path, offsets, preserved });
        return [{ job, attempt, note: Buffer.from(note, 'base64') }];
      } catch {
        this.#removePreserved(preserved);
        return [];
      }
    });
  }

  #removePreserved(path: string): void {
    for (const file of [path + LABEL_ENDING, path]) this.#ports.remove(file);
  }
}
