// The local API: the HTTP calls and streams by which the window and the commands use this PC's node.
// contract/ declares the calls, handlers/ answers them, client/ makes them, and this file joins them to the server.
import { setMaxListeners } from 'node:events';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import * as z from 'zod';
import { chunkIdSchema } from '../../formats/types.ts';
import { callSchemas, downloadSchema, type Answers } from '../contract/calls.ts';
import { chunksOf } from '../handlers/data/chunks.ts';
import { datasetCalls } from '../handlers/data/datasets.ts';
import { datasetBytes, downloadName } from '../handlers/data/download.ts';
import { environmentCalls } from '../handlers/data/environments.ts';
import { findDataset, findJob } from '../handlers/data/lookup.ts';
import { schemaOf } from '../handlers/data/schema.ts';
import { summariseCluster } from '../handlers/data/summaries.ts';
import { Uploads, uploadSchema } from '../handlers/data/upload.ts';
import { followJob, serverSentEvents } from '../handlers/jobs/events.ts';
import { jobCalls } from '../handlers/jobs/jobs.ts';
import { skipsOf } from '../handlers/jobs/skips.ts';
import { rechunkFor } from '../handlers/jobs/rechunk.ts';
import type { VitalsFeed } from '../handlers/room/vitals.ts';
import { callGroup, parseInput, type CallGroup } from './call-group.ts';
import { underRules } from './rules.ts';
import type { Routes } from './server.ts';
import type { NodeServices } from './services.ts';
import { runOutputSchema } from '../contract/run-calls.ts';
import { runCalls, runOutput } from '../handlers/jobs/runs.ts';
import { describeSession } from '../handlers/people/people.ts';

/** Encodes as RFC 8187 asks, which also forbids four characters that encodeURIComponent leaves alone. */
function savedAs(fileName: string): string {
  const encoded = encodeURIComponent(fileName.toWellFormed()).replace(
    /['()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename*=UTF-8''${encoded}`;
}

function streams(services: NodeServices, vitals: VitalsFeed): Routes['streams'] {
  const { catalog } = services;
  const attachment = { 'content-type': 'application/octet-stream', 'content-disposition': 'attachment' };
  return {
    events: (_, caller) => ({
      headers: { 'content-type': 'text/event-stream' },
      body: serverSentEvents(services, vitals, caller),
    }),
    async follow(options, caller) {
      const job = await findJob(catalog, parseInput(callSchemas.job, options).id, caller);
      return { headers: { 'content-type': 'application/jsonl' }, body: followJob(services, job, caller) };
    },
    async skips(options, caller) {
      const job = await findJob(catalog, parseInput(callSchemas.job, options).id, caller);
      return { headers: attachment, body: skipsOf(services, job, caller.signal) };
    },
    async download(options, caller) {
      const wanted = parseInput(downloadSchema, options);
      const dataset = await findDataset(catalog, wanted.dataset, caller);
      const headers = wanted.named
        ? {
            ...attachment,
            'content-disposition': savedAs(await downloadName(services, dataset, wanted, caller)),
          }
        : attachment;
      return { headers, body: await datasetBytes(services, dataset, wanted, caller) };
    },
    async runOutput(options, caller) {
      const wanted = parseInput(runOutputSchema, options);
      const name = posix.basename(wanted.file ?? `run-${wanted.index + 1}.txt`);
      return {
        headers: { ...attachment, 'content-disposition': savedAs(name) },
        body: await runOutput(services, wanted, caller),
      };
    },
    chunk(options, { signal }) {
      const { id } = parseInput(z.object({ id: chunkIdSchema }), options);
      async function* body(): AsyncGenerator<Uint8Array> {
        using chunk = await chunksOf(services, { homes: {} })(id, signal);
        yield* createReadStream(chunk.path);
      }
      return { headers: attachment, body: body() };
    },
  };
}

export function createRoutes(
  services: NodeServices,
  vitals: VitalsFeed,
  needsCluster: boolean,
  more: CallGroup,
): Routes & Disposable {
  const retirement = new AbortController();
  setMaxListeners(0, retirement.signal);
  const { cluster, catalog } = services;
  const uploads = new Uploads(services);
  const calls = callGroup<typeof callSchemas, Answers>(callSchemas, {
    session: (_, caller) => describeSession(catalog, caller, needsCluster),
    cluster: () => summariseCluster(cluster.view(), catalog),
    cancelUpload: ({ ticket }, caller) => uploads.cancel(ticket, caller),
    async readAgain({ dataset, reading }, caller) {
      const stored = await findDataset(catalog, dataset, caller);
      return (await rechunkFor(services, stored, { wanted: {}, given: reading }, 'first-part', caller))
        .dataset.id;
    },
    schema: async ({ dataset, reading = {} }, caller) =>
      schemaOf(services, await findDataset(catalog, dataset, caller), reading, caller),
    ...datasetCalls(services),
    ...environmentCalls(services),
    ...jobCalls(services),
    ...runCalls(services),
  });
  return {
    nodeId: cluster.view().self,
    retired: retirement.signal,
    [Symbol.dispose]: () => retirement.abort(),
    ...underRules(catalog, {
      calls: { ...calls, ...more },
      streams: streams(services, vitals),
      upload: (options, caller, body) => uploads.receive(parseInput(uploadSchema, options), caller, body),
    }),
  };
}
