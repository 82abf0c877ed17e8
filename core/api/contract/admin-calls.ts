import * as z from 'zod';

/** A cluster whose master is announcing itself on this LAN. */
export interface NearbyCluster {
  /** The first five characters of its join code. */
  id: string;
  name: string;
  pcs: number;
}

/** A cluster that this PC has left, and whose data it still holds. */
export interface EarlierCluster {
  id: string;
  name: string | null;
  /** False if the join code is lost, in which case reopening makes a new one. */
  hasCode: boolean;
}

export interface Invitation {
  name: string;
  code: string;
}

export interface CodeChange {
  code: string;
  /** Names of the PCs that were off or out of reach, hidden ones too. Each takes the new code when it next meets one that has it. */
  waiting: string[];
}

/** A PC's id or name. */
const pc = z.string().min(1);
const name = z
  .string()
  .trim()
  .min(1)
  .max(60)
  .regex(/^\P{Cc}*$/u, 'must be one line of text');

/** Unless this is set, moving a cluster's last PC is refused with the code `last-pc`. */
const evenIfLast = z.boolean().default(false);

/** All but `nearbyClusters` and `clusterName` need the admin token. */
export const adminSchemas = {
  /** Listens for about two seconds. */
  nearbyClusters: z.object({}),
  /** These three restart the node's services, so event streams close and must be opened again. */
  createCluster: z.object({ name }),
  /** Succeeds only if a member takes the code, unless the PC is to `wait` for one. */
  joinCluster: z.object({ code: z.string().max(200), wait: z.boolean().default(false), evenIfLast }),
  /** By id or name. */
  reopenCluster: z.object({ cluster: z.string().max(255), evenIfLast }),
  earlierClusters: z.object({}),
  /** Makes a waiting PC its cluster's first member, when no other is left. */
  startAfresh: z.object({}),
  clusterName: z.object({}),
  invite: z.object({}),
  renameCluster: z.object({ name }),
  /** A null name goes back to the PC's own. */
  renamePc: z.object({ pc, name: name.nullable() }),
  pausePc: z.object({ pc, paused: z.boolean() }),
  /** Hides a PC that is off from the map, until it comes back. */
  forgetPc: z.object({ pc }),
  /** Changes the join code for all but the removed PCs. */
  changeJoinCode: z.object({ remove: z.array(pc).default([]), force: z.boolean().default(false) }),
};

export interface AdminAnswers {
  nearbyClusters: NearbyCluster[];
  createCluster: Invitation;
  joinCluster: null;
  reopenCluster: null;
  earlierClusters: EarlierCluster[];
  startAfresh: null;
  /** Null until a cluster has been created or joined. */
  clusterName: string | null;
  invite: Invitation;
  renameCluster: null;
  renamePc: null;
  pausePc: null;
  forgetPc: null;
  changeJoinCode: CodeChange;
}

export type AdminInput<Name extends keyof AdminAnswers> = z.input<(typeof adminSchemas)[Name]>;
