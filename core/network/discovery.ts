import { createSocket } from 'node:dgram';
import multicastDns, { type MulticastDNS, type ResponsePacket } from 'multicast-dns';
import { z } from 'zod';
import { isLoopback, type Adapter } from './addresses.ts';
import { nodeIdSchema, portSchema, standingSchema } from './contact.ts';

const GROUP = '224.0.0.251';
const PORT = 5353;
const SERVICE = '_labreduce._tcp.local';
const NUMBERS = new Set(['port', 'bulkPort', 'size', 'epoch', 'ageMs']);

/** What a master says to the whole LAN. Anyone can forge one, so it only ever prompts a handshake. */
const beaconSchema = standingSchema.extend({
  id: nodeIdSchema,
  cluster: z.string().max(16),
  /** Tells one of a cluster's join codes from another. */
  keyTag: z.string().max(32),
  name: z.string().max(255),
  port: portSchema,
  bulkPort: portSchema,
});
export type Beacon = z.infer<typeof beaconSchema>;

export function readBeacon({ answers }: Pick<ResponsePacket, 'answers'>): Beacon | undefined {
  const record = answers.find(({ type, name }) => type === 'TXT' && name.endsWith(SERVICE));
  if (record?.type !== 'TXT') return undefined;
  const fields = [record.data].flat().map((entry) => {
    const [, key = '', value] = /^(\w+)=(.*)$/s.exec(entry.toString()) ?? [];
    return [key, NUMBERS.has(key) ? Number(value) : value];
  });
  return beaconSchema.safeParse(Object.fromEntries(fields)).data;
}

export function beaconRecords(beacon: Beacon): ResponsePacket['answers'] {
  const instance = `${beacon.id}.${SERVICE}`;
  // A TXT string holds 255 bytes.
  const fields = {
    ...beacon,
    name: Array.from(beacon.name).slice(0, 60).join(''),
    ageMs: Math.round(beacon.ageMs),
  };
  return [
    { type: 'PTR', name: SERVICE, ttl: 10, data: instance },
    { type: 'TXT', name: instance, ttl: 10, data: Object.entries(fields).map((pair) => pair.join('=')) },
  ];
}

interface Outlet {
  mdns: MulticastDNS;
  ready: boolean;
  fault: string | null;
}

/** mDNS with one socket for each adapter, since a lone socket sends on the default route and there may be none. */
export class Discovery implements Disposable {
  readonly #outlets = new Map<string, Outlet>();
  readonly #hear: (beacon: Beacon, host: string) => void;
  #last: Beacon | undefined;

  /** `host` is the packet's source, which is right even where the sender does not know its own address. */
  constructor(hear: (beacon: Beacon, host: string) => void) {
    this.#hear = hear;
  }

  /** Also tries again on adapters that have failed. */
  use(adapters: Adapter[]): void {
    for (const [host, outlet] of this.#outlets) {
      if (outlet.fault === null && adapters.some((adapter) => adapter.host === host)) continue;
      outlet.mdns.destroy();
      this.#outlets.delete(host);
    }
    for (const { host } of adapters) if (!this.#outlets.has(host)) this.#outlets.set(host, this.#open(host));
  }

  announce(beacon: Beacon): void {
    this.#last = beacon;
    for (const outlet of this.#outlets.values()) if (outlet.ready) this.#send(outlet, beacon);
  }

  faultOn(host: string): string | null {
    return this.#outlets.get(host)?.fault ?? null;
  }

  [Symbol.dispose](): void {
    this.use([]);
  }

  #send(outlet: Outlet, beacon: Beacon): void {
    this.#last = undefined;
    outlet.mdns.respond({ answers: beaconRecords(beacon) }, (error) => {
      if (error) outlet.fault = error.message;
    });
  }

  #open(host: string): Outlet {
    const socket = createSocket({ type: 'udp4', reuseAddr: true });
    // Bound to the group, a socket hears nothing else. Only Linux can send from such a socket.
    const bind = process.platform === 'linux' ? GROUP : '0.0.0.0';
    // The library would fall back on the default route if joining failed, which must not happen on loopback.
    const mdns = multicastDns({ socket, bind, port: PORT, multicast: false });
    const outlet: Outlet = { mdns, ready: false, fault: null };
    mdns.on('error', (error) => (outlet.fault = error.message));
    mdns.on('ready', () => {
      try {
        socket.setMulticastInterface(host);
        socket.setMulticastTTL(isLoopback(host) ? 0 : 255);
        socket.addMembership(GROUP, host);
        outlet.ready = true;
        if (this.#last) this.#send(outlet, this.#last);
      } catch (error) {
        outlet.fault = (error as Error).message;
      }
    });
    mdns.on('response', (packet, { address }) => {
      const beacon = isLoopback(address) === isLoopback(host) ? readBeacon(packet) : undefined;
      if (beacon) this.#hear(beacon, address);
    });
    return outlet;
  }
}
