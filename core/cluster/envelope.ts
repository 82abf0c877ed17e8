import * as z from 'zod';
import { decode, encode } from '../codec.ts';
import type { Topic } from './types.ts';

export { MESSAGE_BYTES_MAX } from '../codec.ts';

const envelopeSchema = z.tuple([z.string(), z.unknown()], z.unknown());

/** A control message as it travels. `MESSAGE_BYTES_MAX` limits its length. */
export function encodeMessage<Body>(topic: Topic<Body>, body: Body): Uint8Array<ArrayBuffer> {
  return encode([topic.name, body]);
}

/** Throws on malformed bytes. */
export function decodeMessage(bytes: Uint8Array): { topic: string; body: unknown } {
  const [topic, body] = envelopeSchema.parse(decode(bytes));
  return { topic, body };
}
