import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, mkdirSync, openSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { PassThrough, Readable, type Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { UserError } from '../../errors.ts';
import { CHUNK_FILE_BYTES_MAX } from '../../formats/limits.ts';
import { chunkIdSchema } from '../../formats/types.ts';
import { BLOCK_BYTES_MAX, fromBlocks, toBlocks, wholeBlocks } from '../../network/bulk/blocks.ts';
import type { Bulk, NodeId } from '../../network/types.ts';
import type { Log } from '../../runtime.ts';
import { ownerSchema } from './owners.ts';
import { COPIES } from '../replication/placement.ts';
import type { ChunkHost, ChunkWire, CopySpec } from '../ports.ts';

const nodesSchema = z.array(z.string()).max(COPIES);
const putSchema = z.object({
  id: chunkIdSchema,
  owner: ownerSchema,
  fileBytes: z.coerce.number().int().min(1).max(CHUNK_FILE_BYTES_MAX),
  next: nodesSchema,
});

/** Opens the file at once, so that it may be moved or deleted while it is sent. */
function openBlocks(path: string): Readable {
  const file = createReadStream('', { fd: openSync(path, 'r'), highWaterMark: BLOCK_BYTES_MAX });
  return Readable.from(toBlocks(file), { highWaterMark: 1 }).on('close', () => file.destroy());
}

/** `GET /chunks/ID` sends a copy. `PUT /chunks/ID` stores one and streams it on to the PCs named `next`. */
export class BulkWire implements ChunkWire {
  readonly #bulk: Bulk;
  readonly #folder: string;
  readonly #log: Log;

  /** Files arrive in `folder`, which is made only then, so that a node can start on a full disk. */
  constructor(bulk: Bulk, folder: string, log: Log) {
    this.#bulk = bulk;
    this.#folder = folder;
    this.#log = log;
  }

  serve(host: ChunkHost): void {
    this.#bulk.route('chunks', async (request, response) => {
      const { pathname, searchParams } = new URL(request.url!, 'https://peer');
      const id = pathname.slice('/chunks/'.length);
      if (request.method === 'GET') {
        using loan = host.lend(id);
        if (loan) await pipeline(openBlocks(loan.path), response);
        else response.writeHead(404).end();
        return;
      }
      const parsed = putSchema.safeParse({
        ...Object.fromEntries(searchParams),
        id,
        next: searchParams.getAll('next'),
      });
      if (parsed.success) await this.#relay(host, parsed.data, request, response);
      else response.writeHead(400, { connection: 'close' }).end();
    });
  }

  async push(path: string, spec: CopySpec, chain: NodeId[], signal: AbortSignal): Promise<NodeId[]> {
    const holders = await this.#put(openBlocks(path), spec, chain, signal);
    signal.throwIfAborted();
    return holders;
  }

  async fetch(from: NodeId, id: string, signal: AbortSignal): Promise<string> {
    const response = await this.#bulk.request(from, { method: 'GET', path: `/chunks/${id}`, signal });
    return this.#receive(response, id, CHUNK_FILE_BYTES_MAX);
  }

  async #put(
    body: Readable,
    spec: CopySpec,
    [to, ...next]: NodeId[],
    signal: AbortSignal,
  ): Promise<NodeId[]> {
    const query = new URLSearchParams({ owner: spec.owner, fileBytes: String(spec.fileBytes) });
    for (const node of next) query.append('next', node);
    const path = `/chunks/${spec.id}?${query.toString()}`;
    try {
      const response = await this.#bulk.request(to!, { method: 'PUT', path, body, signal });
      return [to!, ...nodesSchema.parse(await json(response))];
    } catch (error) {
      if (!signal.aborted) this.#log.info({ error, to, chunk: spec.id }, 'a PC did not take a copy');
      return [];
    } finally {
      body.destroy();
    }
  }

  async #relay(
    host: ChunkHost,
    { next, ...spec }: z.infer<typeof putSchema>,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    using room = host.reserve(spec.fileBytes);
    if (!room) return void response.writeHead(507, { connection: 'close' }).end();
    const hungUp = new AbortController();
    response.on('close', () => response.writableFinished || hungUp.abort());
    const onward = next.length > 0 ? new PassThrough({ highWaterMark: 2 * BLOCK_BYTES_MAX }) : undefined;
    const receiving = this.#receive(request, spec.id, spec.fileBytes, onward);
    const further = onward ? this.#put(onward, spec, next, hungUp.signal) : [];
    const path = await receiving.catch((error: unknown) => {
      hungUp.abort();
      throw error;
    });
    await host.keep(path, spec).catch(async (error: unknown) => {
      await rm(path, { force: true });
      throw error;
    });
    response.end(JSON.stringify(await further));
  }

  /** Writes a stream to a new file, and leaves none unless all of it came and its hash is `id`. */
  async #receive(source: Readable, id: string, bytesMax: number, onward?: Writable): Promise<string> {
    const path = join(this.#folder, randomUUID());
    const hash = createHash('sha256');
    const blocks = wholeBlocks();
    // If the next PC fails, its stream is destroyed, which unpipes it, and this one carries on.
    if (onward) blocks.pipe(onward);
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      const fd = openSync(path, 'wx');
      const file = createWriteStream('', { fd, highWaterMark: 4 * BLOCK_BYTES_MAX });
      await pipeline(
        source,
        blocks,
        fromBlocks(bytesMax, (bytes) => hash.update(bytes)),
        file,
      );
      if (hash.digest('hex') !== id) throw new UserError('chunk-corrupt', `Chunk ${id} arrived damaged.`);
      return path;
    } catch (error) {
      source.destroy();
      await rm(path, { force: true });
      throw error;
    }
  }
}
