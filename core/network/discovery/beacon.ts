// A master's announcement, and its form as DNS-SD records (RFC 6763).
import type { Answer } from 'dns-packet';
import * as z from 'zod';
import { masterRankSchema, nodeIdSchema, portSchema } from '../contact.ts';

export const SERVICE = '_labreduce._tcp.local';
/** Short, as masters change. It is also the most that RFC 6762 allows in an answer to a plain DNS client. */
const TTL_SECONDS = 10;
const NUMBERS = new Set(['port', 'bulkPort', 'size', 'epoch', 'ageMs', 'waiting']);

/** What a master says to the whole LAN. Anyone can forge one, so it only ever prompts a handshake. */
const beaconSchema = masterRankSchema.extend({
  id: nodeIdSchema,
  cluster: z.string().max(16),
  /** Tells one of a cluster's join codes from another. */
  keyTag: z.string().max(32),
  name: z.string().max(255),
  port: portSchema,
  bulkPort: portSchema,
  /** 1 from PCs that have the code but have never met a member. They are not the cluster. */
  waiting: z.int().optional(),
});
export type Beacon = z.infer<typeof beaconSchema>;

export function readBeacon(records: Answer[]): Beacon | undefined {
  const record = records.find(({ type, name }) => type === 'TXT' && name.endsWith(SERVICE));
  if (record?.type !== 'TXT') return undefined;
  const fields = [record.data].flat().map((entry) => {
    const [, key = '', value] = /^(\w+)=(.*)$/s.exec(entry.toString()) ?? [];
    return [key, NUMBERS.has(key) ? Number(value) : value];
  });
  return beaconSchema.safeParse(Object.fromEntries(fields)).data;
}

/** For the adapter whose address is `host`. `peerId` is libp2p's, without which `@libp2p/mdns` ignores them. */
export function beaconRecords(beacon: Beacon, host: string, peerId: string): Answer[] {
  const instance = `${beacon.id}.${SERVICE}`;
  const target = `labreduce-${beacon.id}.local`;
  const fields = {
    ...beacon,
    // A TXT string holds 255 bytes.
    name: Array.from(beacon.name).slice(0, 60).join(''),
    ageMs: Math.round(beacon.ageMs),
    dnsaddr: `/ip4/${host}/tcp/${beacon.port}/p2p/${peerId}`,
  };
  const ttl = TTL_SECONDS;
  return [
    { type: 'PTR', name: SERVICE, ttl, data: instance },
    { type: 'TXT', name: instance, ttl, data: Object.entries(fields).map((pair) => pair.join('=')) },
    { type: 'SRV', name: instance, ttl, data: { target, port: beacon.port } },
    { type: 'A', name: target, ttl, data: host },
  ];
}
