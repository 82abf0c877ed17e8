// Moves map output between PCs: serves this PC's outputs, and fetches the runs of its partitions.
// The scheduler's agent decides what to fetch and when.
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { isDiskFull } from '../../disk-full.ts';
import type { Run } from '../../engine/types.ts';
import { BLOCK_BYTES_MAX, fromBlocks, toBlocks, wholeBlocks } from '../../network/bulk/blocks.ts';
import type { Bulk, NodeId } from '../../network/types.ts';
import type { FetchResult, MapSource } from '../../scheduler/types.ts';
import type { MapOutputs } from './map-outputs.ts';

const ROUTE = 'shuffle-1';
/** Keeps a request's answer header, which lists each run's length, within what HTTP allows. */
const RUNS_PER_REQUEST = 500;
const REQUEST_BYTES_MAX = 2 ** 20;
/** Each requested run's length in order, or -1 for one that is gone. The body is the runs, as blocks. */
const LENGTHS_HEADER = 'run-lengths';

const requestSchema = z.object({
  job: z.string(),
  partition: z.int().min(0),
  attempts: z.array(z.string()).max(RUNS_PER_REQUEST),
});

export interface ShufflePorts {
  bulk: Bulk;
  outputs: MapOutputs;
  self(): NodeId;
  freeBytes(): number;
  remove(path: string): void;
}

/** Answers other PCs' requests for one partition of some map outputs. */
export function serveMapOutputs(bulk: Bulk, outputs: MapOutputs): void {
  bulk.route(ROUTE, async (request, response) => {
    const asked = await readRequest(request);
    if (!asked) return void response.writeHead(400).end();
    const { job, partition, attempts } = asked;
    const runs = await Promise.all(attempts.map((attempt) => outputs.intactRun(job, attempt, partition)));
    await sendRuns(runs, response, (index) => outputs.discard(job, attempts[index]!));
  });
}

async function readRequest(request: IncomingMessage): Promise<z.infer<typeof requestSchema> | undefined> {
  let text = '';
  for await (const piece of request.setEncoding('utf8')) {
    text += piece as string;
    if (text.length > REQUEST_BYTES_MAX) return undefined;
  }
  try {
    return requestSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

async function sendRuns(
  runs: (Run | undefined)[],
  response: ServerResponse,
  onUnreadable: (index: number) => void,
): Promise<void> {
  response.writeHead(200, { [LENGTHS_HEADER]: runs.map((run) => run?.bytes ?? -1).join() });
  await pipeline(toBlocks(read()), response);

  async function* read(): AsyncGenerator<Buffer> {
    for (const [index, run] of runs.entries()) {
      if (!run?.bytes) continue;
      try {
        await using file = await open(run.path);
        for (let sent = 0; sent < run.bytes;) {
          const piece = Buffer.allocUnsafe(Math.min(BLOCK_BYTES_MAX, run.bytes - sent));
          const { bytesRead } = await file.read(piece, 0, piece.length, run.offset + sent);
          if (bytesRead === 0) throw new Error(`${run.path} was cut short.`);
          sent += bytesRead;
          yield piece.subarray(0, bytesRead);
        }
      } catch (error) {
        // The transfer breaks off, and the next request is told that this output is gone.
        if (!response.destroyed) onUnreadable(index);
        throw error;
      }
    }
  }
}

/** One job's runs on this PC: those of its own maps, read in place, and those fetched from others. */
export class JobShuffle {
  readonly #job: string;
  readonly #folder: string;
  readonly #ports: ShufflePorts;
  /** By partition, then by attempt. */
  readonly #fetched = new Map<number, Map<string, Run>>();

  constructor(job: string, folder: string, ports: ShufflePorts) {
    this.#job = job;
    this.#folder = folder;
    this.#ports = ports;
  }

  /** Forgets a run that failed its checksum, along with the output that it is from if that is here. */
  reportCorrupt(attempt: string, partition: number): void {
    if (!this.#fetched.get(partition)?.delete(attempt)) this.#ports.outputs.discard(this.#job, attempt);
  }

  /** Deletes a partition's fetched runs: those of these sources, or else all. */
  dropPartition(partition: number, sources?: MapSource[]): void {
    const held = this.#fetched.get(partition) ?? new Map<string, Run>();
    const attempts = sources?.map(({ attempt }) => attempt) ?? [...held.keys()];
    const paths = new Set(attempts.flatMap((attempt) => held.get(attempt)?.path ?? []));
    for (const attempt of attempts) held.delete(attempt);
    if (held.size === 0) this.#fetched.delete(partition);
    for (const path of paths) this.#ports.remove(path);
  }

  run(attempt: string, partition: number): Run | undefined {
    return (
      this.#fetched.get(partition)?.get(attempt) ?? this.#ports.outputs.run(this.#job, attempt, partition)
    );
  }

  async fetch(partition: number, sources: MapSource[], signal: AbortSignal): Promise<FetchResult> {
    const result = { kind: 'fetched' as const, bytes: 0, gone: [] as string[], unreachable: [] as string[] };
    let full: FetchResult | undefined;
    const byNode = Map.groupBy(
      sources.filter(({ attempt }) => !this.run(attempt, partition)),
      ({ node }) => node,
    );
    const fetchAll = async (node: NodeId, attempts: string[]): Promise<void> => {
      for (let start = 0; start < attempts.length && !full; start += RUNS_PER_REQUEST) {
        const batch = attempts.slice(start, start + RUNS_PER_REQUEST);
        try {
          if (node !== this.#ports.self()) full ??= await this.#download(node, partition, batch, signal);
        } catch {
          return void result.unreachable.push(...attempts.slice(start));
        }
        result.gone.push(...batch.filter((attempt) => !this.run(attempt, partition)));
      }
    };
    await Promise.all(
      [...byNode].map(([node, wanted]) =>
        fetchAll(
          node,
          wanted.map(({ attempt }) => attempt),
        ),
      ),
    );
    signal.throwIfAborted();
    for (const { attempt } of sources) result.bytes += this.run(attempt, partition)?.bytes ?? 0;
    return full ?? result;
  }

  /** Many runs come in one answer and go into one file. Resolves with a result only if the disk is full. */
  async #download(
    node: NodeId,
    partition: number,
    attempts: string[],
    signal: AbortSignal,
  ): Promise<FetchResult | undefined> {
    const body = Buffer.from(JSON.stringify({ job: this.#job, partition, attempts }));
    const response = await this.#ports.bulk.request(node, {
      method: 'POST',
      path: `/${ROUTE}/runs`,
      body,
      signal,
    });
    const path = join(this.#folder, `${randomUUID()}.runs`);
    let neededBytes = 0;
    const full = (): FetchResult => ({
      kind: 'disk-full',
      neededBytes,
      freeBytes: Math.max(0, this.#ports.freeBytes()),
    });
    try {
      const listed = String(response.headers[LENGTHS_HEADER]).split(',').map(Number);
      const runs = new Map<string, Run>();
      for (const [index, bytes] of z.array(z.int().min(-1)).length(attempts.length).parse(listed).entries()) {
        if (bytes < 0) continue;
        runs.set(attempts[index]!, { path, offset: neededBytes, bytes });
        neededBytes += bytes;
      }
      if (neededBytes > Math.max(0, this.#ports.freeBytes())) {
        response.destroy();
        return full();
      }
      let receivedBytes = 0;
      const unpacked = fromBlocks(neededBytes, ({ length }) => (receivedBytes += length));
      const file = createWriteStream(path, { highWaterMark: 2 * BLOCK_BYTES_MAX });
      await pipeline(response, wholeBlocks(), unpacked, file, { signal });
      if (receivedBytes < neededBytes) throw new Error('The lengths do not add up.');
      const held = this.#fetched.get(partition) ?? new Map<string, Run>();
      for (const [attempt, run] of runs) held.set(attempt, run);
      this.#fetched.set(partition, held);
      return undefined;
    } catch (error) {
      response.destroy();
      await rm(path, { force: true });
      if (isDiskFull(error)) return full();
      throw error;
    }
  }
}
