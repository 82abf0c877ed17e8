import * as z from 'zod';
import type { NodeId } from '../../cluster/types.ts';
import type { Problem } from '../../errors.ts';

/** A PC's name or id. Left out, it is this PC. */
const pc = z.string().min(1).optional();

export const drainCallSchemas = {
  /** False undoes it: the PC takes tasks and copies again. */
  drain: z.object({ pc, draining: z.boolean() }),
  drainProgress: z.object({ pc }),
};

export interface DrainProgress {
  pc: NodeId;
  name: string;
  draining: boolean;
  /** Not yet safe on other PCs. */
  chunksLeft: number;
  bytesLeft: number;
  /** How many other PCs each chunk goes to: three, or as many as are on. */
  copies: number;
  /** The PC may be re-imaged. */
  done: boolean;
  waiting: Problem | null;
}

export interface DrainAnswers {
  drain: DrainProgress;
  drainProgress: DrainProgress;
}
