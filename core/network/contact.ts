import * as z from 'zod';

export const nodeIdSchema = z.string().min(1).max(64);
export const portSchema = z.int().min(0).max(65535);

/** How to reach one node. */
export const contactSchema = z.object({
  hosts: z.array(z.ipv4()).max(16),
  port: portSchema,
  bulkPort: portSchema,
  /** The SHA-256 fingerprint of its TLS certificate. */
  certificate: z.string().max(128),
});
export type Contact = z.infer<typeof contactSchema>;

/** Decides which of two masters stays when they meet. */
export const masterRankSchema = z.object({
  /** The PCs that have just answered it, and itself. */
  size: z.int().min(1),
  epoch: z.int().min(0),
  /** How long its node has been running. */
  ageMs: z.number().min(0),
});
export type MasterRank = z.infer<typeof masterRankSchema>;
