import * as z from 'zod';
import type { NodeId } from '../../cluster/types.ts';

export const demoCallSchemas = {
  demo: z.object({}),
  /** Off is a power cut: the process is killed. */
  demoPower: z.object({ pc: z.string(), on: z.boolean() }),
  /** 1 is full speed. */
  demoSlow: z.object({ pc: z.string(), factor: z.int().min(1).max(100) }),
};

export interface DemoPc {
  id: NodeId;
  on: boolean;
  factor: number;
  /** False for the PC that serves this page. */
  canSwitchOff: boolean;
}

export interface DemoAnswers {
  /** Null on a real cluster. */
  demo: { pcs: DemoPc[] } | null;
  demoPower: { pcs: DemoPc[] };
  demoSlow: { pcs: DemoPc[] };
}
