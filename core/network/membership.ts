import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { clusterIdOf, digestOf, newJoinCode, parseJoinCode } from './join-code.ts';
import { readReplaceable, readSaved, save } from './saved.ts';

/** What a PC needs in order to follow a change of join code. */
export const offerSchema = z.object({
  code: z.string().regex(/^[\dA-Z]{5}(-[\dA-Z]{5}){4}$/),
  /** Digests of the codes that this one replaced. */
  retired: z.array(z.string()),
  /** The certificates of the PCs that may be told this code. */
  heirs: z.array(z.string()),
});
export type Offer = z.infer<typeof offerSchema>;

const savedSchema = offerSchema.extend({
  /** What its creator called the cluster, on the creator's PC. */
  name: z.string().nullable(),
  /** New whenever a person gives this PC a code. Its certificate is renewed with it. */
  enrolment: z.string(),
  /** A digest of the code that the settings last gave. */
  configured: z.string().nullable(),
});
type Saved = z.infer<typeof savedSchema>;

export interface Membership extends Saved {
  /** Names the cluster's data on this PC. It outlasts a change of code. */
  storeId: string;
}

const pathIn = (home: string): string => join(home, 'cluster.json');
const withStore = (saved: Saved): Membership => ({ ...saved, storeId: clusterIdOf(saved.code) });
const retiredDigest = (code: string): string => digestOf('retired code', code);

async function keep(home: string, saved: Saved): Promise<Membership> {
  await save(pathIn(home), savedSchema.parse(saved));
  return withStore(saved);
}

function enrol(code: string, name: string | null, configured: string | null): Saved {
  return { code, name, configured, retired: [], heirs: [], enrolment: randomUUID() };
}

export async function savedMembership(home: string): Promise<Membership | undefined> {
  const saved = await readSaved(pathIn(home), savedSchema, 'Start the node with --join and the join code.');
  return saved && withStore(saved);
}

/** The cluster that `joinCode` names, else the saved one, else a new one. Stored data is never touched. */
export async function loadMembership(home: string, joinCode?: string | null): Promise<Membership> {
  if (joinCode === undefined || joinCode === null)
    return (await savedMembership(home)) ?? createCluster(home, null);
  const code = parseJoinCode(joinCode);
  const configured = digestOf('configured code', code);
  const saved = await readReplaceable(pathIn(home), savedSchema);
  if (saved && clusterIdOf(saved.code) === clusterIdOf(code)) {
    // An installer's settings give their code at every start, long after the admin has changed it.
    if (saved.configured === configured) return withStore(saved);
    if (saved.code === code || saved.retired.includes(retiredDigest(code)))
      return keep(home, { ...saved, configured });
  }
  return keep(home, enrol(code, null, configured));
}

export function createCluster(home: string, name: string | null): Promise<Membership> {
  return keep(home, enrol(newJoinCode(), name, null));
}

/** Saves a code that a person typed. */
export async function joinCluster(home: string, typed: string): Promise<Membership> {
  const code = parseJoinCode(typed);
  const saved = await readReplaceable(pathIn(home), savedSchema);
  return saved?.code === code ? withStore(saved) : keep(home, enrol(code, null, saved?.configured ?? null));
}

export function nextOffer({ code, retired }: Offer, heirs: string[]): Offer {
  return { code: newJoinCode(clusterIdOf(code)), retired: [...retired, retiredDigest(code)], heirs };
}

/** Only someone who knew our code can name it as retired, so a removed PC cannot lead anyone back. */
export function replaces(offer: Offer, { code }: Offer): boolean {
  return clusterIdOf(offer.code) === clusterIdOf(code) && offer.retired.includes(retiredDigest(code));
}

export function acceptOffer(home: string, membership: Membership, offer: Offer): Promise<Membership> {
  return keep(home, { ...membership, ...offer });
}
