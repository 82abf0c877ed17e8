import type { Connection, Stream } from '@libp2p/interface';
import * as z from 'zod';
import { decode, encode, MESSAGE_BYTES_MAX } from '../../codec.ts';
import { nodeIdSchema } from '../contact.ts';
import { frame, FrameReader, type FrameBudget } from '../../frames.ts';

/**
 * Nodes whose wire versions differ stay apart. New topics, election messages and fields need no new version, as
 * nodes ignore what they do not know. Raise it only for a change that an older node would misread.
 */
export const WIRE_VERSION = 2;

/** Two streams of one connection, so that a heartbeat never queues behind more than a window of a long message. */
export const LANES = ['election', 'topics'] as const;
export type Lane = (typeof LANES)[number];

/** Enough for a full roster. */
export const ELECTION_BYTES_MAX = 17 << 20;

/** The first frame each way. Every version must be able to read it, to say who needs an upgrade. */
const helloSchema = z.object({
  wire: z.int(),
  id: nodeIdSchema,
  boot: z.string().max(64),
  name: z.string().max(255),
  version: z.string().max(64),
  /** The receiver's address, as the sender sees it. */
  seenAt: z.string().max(64),
  /** The sender has the code, but has never met the cluster. */
  waiting: z.boolean().optional(),
});
export type Hello = z.infer<typeof helloSchema>;
export type Introduction = Omit<Hello, 'seenAt'>;

export interface LinkEvents {
  opened(link: Link): void;
  frame(link: Link, lane: Lane, bytes: Uint8Array<ArrayBuffer>): void;
  closed(link: Link, reason: Error): void;
  /** Bounds the memory of topic frames that are still arriving. */
  budget?: FrameBudget;
}

export interface Link {
  peer: Hello;
  host: string;
  openedAt: number;
  send(lane: Lane, bytes: Uint8Array): void;
  /** Bytes of topics that are still to be sent. */
  backlog(): number;
  close(reason: string): void;
}

function readFrames(
  stream: Stream,
  reader: FrameReader,
  handle: (bytes: Uint8Array<ArrayBuffer>) => void,
): Promise<never> {
  return new Promise((_, reject) => {
    stream.addEventListener('end', () => reject(new Error('the peer closed the link')));
    stream.addEventListener('message', ({ data }) => {
      try {
        for (const piece of data instanceof Uint8Array ? [data] : data) {
          for (const bytes of reader.read(piece)) handle(bytes);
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
  self: Introduction | undefined,
  events: LinkEvents,
): Promise<Link> {
  const host = connection.remoteAddr.getComponents()[0]?.value ?? '';
  const opening = Promise.withResolvers<Link>();
  const topicsReader = new FrameReader(MESSAGE_BYTES_MAX, { budget: events.budget });
  let link: Link | undefined;
  let closed = false;

  function fail(error: Error): void {
    if (closed) return;
    closed = true;
    topicsReader[Symbol.dispose]();
    connection.abort(error);
    opening.reject(error);
    if (link) events.closed(link, error);
  }

  function send(lane: Lane, bytes: Uint8Array): void {
    const stream = streams[lane];
    try {
      if (lane === 'election' && stream.writeBufferLength > ELECTION_BYTES_MAX)
        throw new Error('the peer has stopped reading');
      stream.send(frame(bytes));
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
      backlog: () => streams.topics.writeBufferLength,
      close: (why: string) => fail(new Error(why)),
    };
    link = opened;
    events.opened(opened);
    opening.resolve(opened);
    readFrames(
      streams.topics,
      topicsReader,
      (bytes) => closed || events.frame(opened, 'topics', bytes),
    ).catch(fail);
  }

  connection.addEventListener('close', () => fail(new Error('the connection closed')));
  readFrames(streams.election, new FrameReader(ELECTION_BYTES_MAX), (bytes) => {
    if (closed) return;
    if (link) events.frame(link, 'election', bytes);
    else greet(bytes);
  }).catch(fail);
  if (self) send('election', encode({ ...self, seenAt: host }));
  return opening.promise;
}
