import * as z from 'zod';
import type { UserError } from '../errors.ts';
import type { NodeId } from '../network/types.ts';
import type { Stop } from '../runtime.ts';

export type { NodeId };

/**
 * Only a `member` takes data and jobs, or has a master. A PC that is `waiting` has the code but has never met a member,
 * and is `outdated` while it also hears its cluster use another code.
 */
const admissionSchema = z.enum(['member', 'waiting', 'outdated', 'removed']);
export type Admission = z.infer<typeof admissionSchema>;

/** When a PC next works. No part of it is compared with another PC's clock, which may be wrong or in another zone. */
const resumptionSchema = z.object({
  /** Coarser the further off it is, so that it changes seldom. */
  inMinutes: z.int().min(1),
  /** By the PC's own clock. Sunday is 0. */
  day: z.int().min(0).max(6),
  time: z.string().regex(/^\d\d:\d\d$/),
});
export type Resumption = z.infer<typeof resumptionSchema>;

const reasonSchema = z.enum([
  'paused-by-admin',
  'paused',
  'draining',
  'sleeping',
  'on-battery',
  'outside-hours',
  'low-memory',
  'person',
  'busy',
]);
export type Reason = z.infer<typeof reasonSchema>;

/** What a PC tells the others about itself. It changes seldom, as every change reaches every member. */
export const profileSchema = z.object({
  name: z.string().max(255),
  /** Equal for nodes on one physical PC. */
  hardware: z.string().max(255),
  version: z.string().max(64),
  alwaysOn: z.boolean(),
  slots: z.int().min(0).max(4096),
  /** `in-use` runs only the jobs submitted at this PC; `paused` runs none. */
  availability: z.enum(['free', 'in-use', 'paused']).catch('paused'),
  /** Why it does not take everybody's tasks. */
  reason: reasonSchema.nullable().catch(null).optional(),
  /** Null unless time alone ends that reason. */
  resumes: resumptionSchema.nullable().catch(null).optional(),
  diskCapBytes: z.number().nullable().optional(),
  /** Too full to take more copies. */
  diskLow: z.boolean(),
  allowsPrograms: z.boolean(),
  /** As conda names it. A PC that gives none cannot install environments. */
  platform: z.string().max(32).optional(),
  /** It is installing an environment. */
  installing: z.boolean().optional(),
  /** The job engine versions that this PC can run. Read it with `enginesOf`. */
  engines: z.array(z.int().min(1)).max(64).optional(),
  /** Read it with `admissionOf`. */
  admission: admissionSchema.catch('waiting').optional(),
});
export type Profile = z.infer<typeof profileSchema>;

export const admissionOf = ({ admission }: Pick<Profile, 'admission'>): Admission => admission ?? 'member';
export const enginesOf = ({ engines }: Pick<Profile, 'engines'>): number[] => engines ?? [1];

export interface Member extends Profile {
  id: NodeId;
  /** Differs after each start of the node, so that a quick restart is not missed. */
  boot: string;
  online: boolean;
  /** False for a PC whose wire version differs from ours. It is never online. */
  compatible: boolean;
  subnet: string;
}

export interface View {
  self: NodeId;
  epoch: number;
  /** Null on a PC that is not a member. */
  master: NodeId | null;
  backup: NodeId | null;
  /** Every PC that we know, this one and absent ones included. */
  members: Member[];
  /** A restarted node that is master only because it has not yet found the PCs it remembers. Lasts 3 s at most. */
  searching?: boolean;
}

/**
 * A kind of message. What fails its schema is dropped before any handler sees it, so a schema must let unknown fields
 * by: a newer PC may send them.
 */
export interface Topic<Body> {
  name: string;
  schema: z.ZodType<Body>;
}

/** The cluster as this node sees it, and messages to its members. The network, a lone node and the simulator each provide one. */
export interface Cluster {
  view(): View;
  onView(listener: (view: View) => void): Stop;
  /**
   * Sends a copy to any member, this one included, and never calls a handler before it returns.
   * Messages to one peer keep their order, but any of them may be lost without notice. One that is too long is never
   * sent: that is logged as an error, and given to `onTooLong`.
   */
  send<Body>(to: NodeId, topic: Topic<Body>, body: Body, onTooLong?: (error: UserError) => void): void;
  on<Body>(topic: Topic<Body>, handle: (body: Body, from: NodeId) => void): Stop;
  updateProfile(change: Partial<Profile>): void;
}
