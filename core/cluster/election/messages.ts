import * as z from 'zod';
import { decode, encode } from '../../codec.ts';
import { contactSchema, nodeIdSchema, masterRankSchema } from '../../network/contact.ts';
import { profileSchema } from '../types.ts';

export const PCS_MAX = 4096;
export const PC_BYTES_MAX = 4096;

const knownFields = profileSchema.extend({
  id: nodeIdSchema,
  boot: z.string().max(64),
  online: z.boolean(),
  compatible: z.boolean(),
  subnet: z.string().max(64),
  contact: contactSchema,
});
export type RosterEntry = z.infer<typeof knownFields>;

/** One entry of the roster. It keeps the fields of later versions, so that an older master passes them on. */
const pcSchema = knownFields
  .catchall(z.json().catch(null))
  .refine((pc) => encode(pc).length <= PC_BYTES_MAX, 'is too long') as z.ZodType<RosterEntry>;

const pcs = z.array(pcSchema).max(PCS_MAX);
const count = z
  .int()
  .min(0)
  .max(2 ** 48);

export const messageSchema = z.discriminatedUnion('type', [
  /** "I am a master." With `wins`, the sender has compared both ranks and stays master. */
  z.object({ type: z.literal('claim'), standing: masterRankSchema, wins: z.boolean() }),
  /** "I follow that master." */
  z.object({ type: z.literal('referral'), master: pcSchema, epoch: count }),
  /** Asks to follow the receiver, which answers with the whole roster. */
  z.object({ type: z.literal('join'), pc: pcSchema, epoch: count }),
  /** A heartbeat, with the entries that changed since version `base`, or with a null `base` all of them. `at` asks for an ack. */
  z.object({
    type: z.literal('beat'),
    epoch: count,
    backup: nodeIdSchema.nullable(),
    base: count.nullable(),
    version: count,
    pcs,
    at: z.number().nullable(),
  }),
  /** Acknowledges a heartbeat, which proves both directions. It carries the sender's entry if the roster's is out of date. */
  z.object({ type: z.literal('pulse'), at: z.number().nullable(), pc: pcSchema.nullable() }),
  /** Absent PCs that the roster lacks. */
  z.object({ type: z.literal('acquaintances'), pcs }),
  /** "I do not follow you." */
  z.object({ type: z.literal('leave') }),
  /** "Do you still hear that master?" */
  z.object({ type: z.literal('doubt'), master: nodeIdSchema }),
  z.object({ type: z.literal('verdict'), master: nodeIdSchema, hears: z.boolean() }),
  /** Checks on the master for a PC that suspects it. An earlier heartbeat could predate its death. */
  z.object({ type: z.literal('ping'), doubter: nodeIdSchema }),
  z.object({ type: z.literal('pong'), doubter: nodeIdSchema }),
  /** To the master: "have that PC call me, as I cannot call it." From the master: "call that PC." */
  z.object({ type: z.literal('call'), pc: nodeIdSchema }),
]);
export type Message = z.infer<typeof messageSchema>;
export type MessageOf<Type extends Message['type']> = Extract<Message, { type: Type }>;

const TYPES = new Set<string>(messageSchema.options.map(({ shape }) => shape.type.value));
const typedSchema = z.object({ type: z.string() });

/** Undefined for a kind of message that a later version has added. Throws on a malformed one. */
export function readMessage(bytes: Uint8Array): Message | undefined {
  const message = decode(bytes);
  return TYPES.has(typedSchema.parse(message).type) ? messageSchema.parse(message) : undefined;
}

/** What a node keeps across restarts. */
export const memorySchema = z.object({ epoch: count, master: nodeIdSchema.nullable(), pcs });
export type ElectionMemory = z.infer<typeof memorySchema>;
