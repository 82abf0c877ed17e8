import type { Connection, Stream } from '@libp2p/interface';
import { z } from 'zod';
import { decode, encode, MESSAGE_BYTES_MAX } from './codec.ts';
import { nodeIdSchema } from './contact.ts';
import { frameHeader, FrameReader } from './frames.ts';

/** Raise it with any change to a message that an older node would misread. */
export const WIRE_VERSION = 1;

/** Two streams of one connection, so that a heartbeat never queues behind more than a window of a long message. */
export const LANES = ['election', 'topics'] as const;
export type Lane = (typeof LANES)[number];

const FRAME_BYTES_MAX: Record<Lane, number> = { election: 8 << 20, topics: MESSAGE_BYTES_MAX };
const BACKLOG_BYTES_MAX = 2 * MESSAGE_BYTES_MAX;

/** The first frame each way. Every version must be able to read it, to say who needs an upgrade. */
const helloSchema = z.object({
  wire: z.int(),
  id: nodeIdSchema,
  boot: z.string().max(64),
  name: z.string().max(255),
  version: z.string().max(64),
  /** The receiver's address, as the sender sees it. */
  seenAt: z.string().max(64),
});
export type Hello = z.infer<typeof helloSchema>;
export type Introduction = Omit<Hello, 'seenAt'>;

export interface LinkEvents {
  opened(link: Link): void;
  frame(link: Link, lane: Lane, bytes: Uint8Array<ArrayBuffer>): void;
  closed(link: Link): void;
}

export interface Link {
  peer: Hello;
  host: string;
  openedAt: number;
  send(lane: Lane, bytes: Uint8Array): void;
  close(reason: string): void;
}

function readFrames(
  stream: Stream,
  lane: Lane,
  handle: (bytes: Uint8Array<ArrayBuffer>) => void,
): Promise<never> {
  const reader = new FrameReader(FRAME_BYTES_MAX[lane]);
  return new Promise((_, reject) => {
    stream.addEventListener('end', () => reject(new Error('the peer closed the link')));
    stream.addEventListener('message', ({ data }) => {
      try {
        for (const piece of data instanceof Uint8Array ? [data] : data) {
          for (const frame of reader.read(piece)) handle(frame);
        }
      } catch (error) {
        reject(error);
      }
    });
  });
}

/** Exchanges hellos over a connection that Noise has admitted. Anything malformed closes it. */
export function openLink(
  connection: Connection,
  streams: Record<Lane, Stream>,
  self: Introduction,
  events: LinkEvents,
): Promise<Link> {
  const host = connection.remoteAddr.getComponents()[0]?.value ?? '';
  const opening = Promise.withResolvers<Link>();
  let link: Link | undefined;
  let closed = false;

  function fail(error: Error): void {
    if (closed) return;
    closed = true;
    connection.abort(error);
    opening.reject(error);
    if (link) events.closed(link);
  }

  function send(lane: Lane, bytes: Uint8Array): void {
    const stream = streams[lane];
    try {
      if (stream.writeBufferLength > BACKLOG_BYTES_MAX) throw new Error('the peer has stopped reading');
      stream.send(Buffer.concat([frameHeader(bytes.length), bytes]));
    } catch (error) {
      // The caller is in the middle of a step, and must not hear of this until it is done.
      queueMicrotask(() => fail(error as Error));
    }
  }

  function greet(bytes: Uint8Array): void {
    const peer = helloSchema.parse(decode(bytes));
    const opened = {
      peer,
      host,
      openedAt: performance.now(),
      send,
      close: (why: string) => fail(new Error(why)),
    };
    link = opened;
    events.opened(opened);
    opening.resolve(opened);
    readFrames(streams.topics, 'topics', (frame) => closed || events.frame(opened, 'topics', frame)).catch(
      fail,
    );
  }

  connection.addEventListener('close', () => fail(new Error('the connection closed')));
  readFrames(streams.election, 'election', (frame) => {
    if (closed) return;
    if (link) events.frame(link, 'election', frame);
    else greet(frame);
  }).catch(fail);
  send('election', encode({ ...self, seenAt: host }));
  return opening.promise;
}
