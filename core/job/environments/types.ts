// An environment is a set of conda packages and wheels that a job runs with. This folder solves one, on the PC that
// submits the job. core/worker/environments installs it on each PC.
import * as z from 'zod';
import { PACKAGES_MAX } from '../limits.ts';

const platformSchema = z.string().max(32);

/** How a job names a stored environment. The job runs only on PCs of that platform. */
export const environmentRefSchema = z.object({ dataset: z.string().max(64), platform: platformSchema });
export type EnvironmentRef = z.infer<typeof environmentRefSchema>;

const packageSchema = z.object({
  /** The installer is micromamba's own program. */
  kind: z.enum(['conda', 'wheel', 'installer']),
  name: z.string().max(128),
  version: z.string().max(128),
  /** It becomes a file's name on every PC, so it is never a path. */
  file: z.string().regex(/^\w[\w.+!-]{0,199}$/),
});
export type Package = z.infer<typeof packageSchema>;

/** What a solver made of a request. It names no channel, since a channel's address may hold a password. */
export const solutionSchema = z.object({
  /** A hash of the request, by which the same request finds this again. */
  key: z.string().max(64),
  platform: platformSchema,
  requested: z.array(z.string().max(255)).max(PACKAGES_MAX),
  /** In the order of installing. */
  packages: z.array(packageSchema).max(PACKAGES_MAX),
});
export type Solution = z.infer<typeof solutionSchema>;

/** The part of a dataset's entry that makes it an environment. Its chunks are the packages' files, end to end. */
export const environmentSchema = solutionSchema.extend({
  /** How many chunks each package has. */
  chunkCounts: z.array(z.int().min(0)),
  /** A hash of the files, by which a PC knows what it has installed, whoever stored it. */
  digest: z.string().regex(/^[0-9a-f]{64}$/),
  /** An administrator stored it, so it also answers the requests of those with whom it is shared. */
  shared: z.boolean(),
});
export type Environment = z.infer<typeof environmentSchema>;
