import { statfsSync } from 'node:fs';
import { cpus } from 'node:os';
import * as z from 'zod';
import { PCS_MAX } from '../../../cluster/election/messages.ts';
import type { NodeId } from '../../../cluster/types.ts';
import { nodeIdSchema } from '../../../network/contact.ts';
import { remember } from '../../../remember.ts';
import { Emitter, type Stop } from '../../../runtime.ts';
import type { Vitals } from '../../contract/calls.ts';
import type { ClusterServices } from '../../server/services.ts';

const ROUND_MS = 500;

const vitalsSchema = z.object({
  cpu: z.number(),
  diskFreeBytes: z.number(),
  diskTotalBytes: z.number(),
  chunks: z.number(),
  storedBytes: z.number(),
  sending: z.array(z.object({ to: nodeIdSchema, bytesPerSecond: z.number() })).max(PCS_MAX),
}) satisfies z.ZodType<Vitals>;
const allVitalsSchema = z.array(z.tuple([z.string(), vitalsSchema]));

// A node with an open window asks the master, which polls each PC once a round, however many nodes ask.
const WANTED = { name: 'vitals/wanted', schema: z.null() };
const POLL = { name: 'vitals/poll', schema: z.null() };
const MINE = { name: 'vitals/mine', schema: vitalsSchema };
const ALL = { name: 'vitals/all', schema: allVitalsSchema };

/** Each measurement covers the time since the one before. */
function meter({ runtime, bulk, storage }: ClusterServices, folder: string): () => Vitals {
  const read = (): { at: number; idle: number; total: number; sent: Map<NodeId, number> } => {
    const times = cpus().map((cpu) => cpu.times);
    const idle = times.reduce((sum, time) => sum + time.idle, 0);
    const total = times.reduce((sum, time) => sum + time.user + time.nice + time.sys + time.irq, idle);
    return { at: runtime.now(), idle, total, sent: new Map(bulk.sent()) };
  };
  let last = read();
  return () => {
    const before = last;
    const now = (last = read());
    const disk = statfsSync(folder);
    const { chunks, bytes } = storage.usage();
    const seconds = Math.max(now.at - before.at, 1) / 1000;
    const rates = [...now.sent].map(([to, sent]) => ({
      to,
      bytesPerSecond: (sent - (before.sent.get(to) ?? 0)) / seconds,
    }));
    return {
      cpu: now.total > before.total ? 1 - (now.idle - before.idle) / (now.total - before.total) : 0,
      diskFreeBytes: disk.bavail * disk.bsize,
      diskTotalBytes: disk.blocks * disk.bsize,
      chunks,
      storedBytes: bytes,
      // The first measurement after a pause would show old transfers as new.
      sending: seconds * 1000 > 4 * ROUND_MS ? [] : rates.filter((rate) => rate.bytesPerSecond > 0),
    };
  };
}

export interface VitalsFeed {
  watch(listener: (vitals: Record<NodeId, Vitals>) => void): Stop;
}

export function startVitals(services: ClusterServices, folder: string): VitalsFeed & Disposable {
  const { cluster, runtime } = services;
  const measure = meter(services, folder);
  const latest = new Map<NodeId, Vitals>();
  const heard = new Emitter<Record<NodeId, Vitals>>();
  let polledAt = -Infinity;

  const answerWatcher = (_: null, watcher: NodeId): void => {
    const online = cluster.view().members.filter((member) => member.online);
    if (runtime.now() - polledAt >= ROUND_MS * 0.9) {
      polledAt = runtime.now();
      for (const { id } of online) cluster.send(id, POLL, null);
    }
    const known = online.flatMap(({ id }): [NodeId, Vitals][] =>
      latest.has(id) ? [[id, latest.get(id)!]] : [],
    );
    cluster.send(watcher, ALL, known);
  };
  const stops = [
    cluster.on(WANTED, answerWatcher),
    cluster.on(POLL, (_, master) => cluster.send(master, MINE, measure())),
    cluster.on(MINE, (vitals, from) => remember(latest, from, vitals)),
    cluster.on(ALL, (all) => heard.emit(Object.fromEntries(all))),
  ];
  const ask = (): void => {
    const { master } = cluster.view();
    if (master) cluster.send(master, WANTED, null);
  };
  return {
    watch(listener) {
      const own = [heard.on(listener), runtime.every(ROUND_MS, ask)];
      ask();
      return () => own.forEach((stop) => stop());
    },
    [Symbol.dispose]: () => stops.forEach((stop) => stop()),
  };
}
