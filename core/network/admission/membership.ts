// Decides who belongs: this node's identity, its join code, and changes of that code.
// This file keeps cluster.json, which holds the present cluster and the earlier ones.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { isDiskFull } from '../../disk-full.ts';
import { clusterIdOf, digestOf, newJoinCode, parseJoinCode } from './join-code.ts';
import { readReplaceable, readSaved, save } from '../saved.ts';

/** What a PC needs in order to follow a change of join code. */
export const keyRotationSchema = z.object({
  code: z.string().regex(/^[\dA-Z]{5}(-[\dA-Z]{5}){4}$/),
  /** Digests of the codes that this one replaced. */
  retired: z.array(z.string()),
  /** The certificates of the PCs that may be told this code. */
  heirs: z.array(z.string()),
});
export type KeyRotation = z.infer<typeof keyRotationSchema>;

/** What this PC keeps about one cluster. */
const savedClusterSchema = keyRotationSchema.extend({
  /** What its creator called the cluster, on the creator's PC. */
  name: z.string().nullable(),
  /** New whenever a person gives this PC a code. Its certificate is renewed with it. */
  enrolment: z.string(),
  /** `waiting` until the PC first meets a member. Files without it are of PCs that were already at work. */
  admission: z.enum(['member', 'waiting', 'removed']).default('member'),
});
export type SavedCluster = z.infer<typeof savedClusterSchema>;

const earlierSchema = savedClusterSchema.extend({
  /** How the cluster was shown when this PC left it. */
  label: z.string().nullable(),
});

const savedSchema = savedClusterSchema.extend({
  /** A digest of the code that the settings last gave. */
  configured: z.string().nullable(),
  /** The clusters that this PC has left, latest first. It may hold the only copy of their codes. */
  earlier: z.array(earlierSchema).default([]),
});
type Saved = z.infer<typeof savedSchema>;

export interface Membership extends Saved {
  /** Names the cluster's data on this PC. It outlasts a change of code. */
  storeId: string;
}

/** What is known when a person moves this PC. */
export interface Departure {
  /** The name of the cluster that it leaves. */
  name?: string | null;
  /** The code in the settings, which must not undo the move at the next start. */
  configuredCode?: string | null;
}

const pathIn = (home: string): string => join(home, 'cluster.json');
const withStore = (saved: Saved): Membership => ({ ...saved, storeId: clusterIdOf(saved.code) });
const configuredDigest = (typed: string): string => digestOf('configured code', parseJoinCode(typed));
const sameCluster = (a: string, b: string): boolean => clusterIdOf(a) === clusterIdOf(b);
export const retiredDigest = (code: string): string => digestOf('retired code', code);

const inTurn = pLimit(1);

/** Changes take turns, as the network and the admin may make one at the same moment. */
function change(home: string, next: (saved: Saved | undefined) => Saved): Promise<Membership> {
  return inTurn(async () => {
    const saved = savedSchema.parse(next(await readReplaceable(pathIn(home), savedSchema)));
    await save(pathIn(home), saved);
    return withStore(saved);
  });
}

export function newSavedCluster(
  code: string,
  admission: SavedCluster['admission'],
  name: string | null = null,
): SavedCluster {
  return { code, name, admission, retired: [], heirs: [], enrolment: randomUUID() };
}

/** The cluster that this PC is in, or once was, under that code or under a later one that replaced it. */
export function savedClusterFor(saved: Saved | undefined, code: string): SavedCluster | undefined {
  return (saved ? [saved, ...saved.earlier] : []).find(
    (cluster) => cluster.code === code || cluster.retired.includes(retiredDigest(code)),
  );
}

/** Stored data is never touched, and the cluster that is left stays among the earlier ones. */
export function moveTo(home: string, cluster: SavedCluster, departure: Departure = {}): Promise<Membership> {
  return change(home, (saved) => {
    // A PC that was still waiting holds nothing under its code.
    const left =
      saved && saved.admission !== 'waiting' ? [{ ...saved, label: departure.name ?? saved.name }] : [];
    const older = saved?.earlier.filter(({ code }) => !left.some((it) => sameCluster(it.code, code))) ?? [];
    const earlier = [...left, ...older].filter(({ code }) => code !== cluster.code);
    const kept = saved && sameCluster(saved.code, cluster.code) ? saved.configured : null;
    const { configuredCode } = departure;
    return { ...cluster, earlier, configured: configuredCode ? configuredDigest(configuredCode) : kept };
  });
}

/** The clusters that can be reopened. Older codes of the present cluster are left out once its new code has worked. */
export function earlierClusters({ code, admission, earlier }: Membership): Saved['earlier'] {
  return earlier.filter((cluster) => admission === 'waiting' || !sameCluster(cluster.code, code));
}

/** Changes this membership, unless the PC has moved since. */
export async function amend(
  home: string,
  membership: Membership,
  fields: Partial<Saved>,
): Promise<Membership> {
  await change(home, (saved = membership) =>
    saved.enrolment === membership.enrolment ? { ...saved, ...fields } : saved,
  );
  return { ...membership, ...fields };
}

export async function savedMembership(home: string): Promise<Membership | undefined> {
  const saved = await readSaved(pathIn(home), savedSchema, 'Start the node with --join and the join code.');
  return saved && withStore(saved);
}

/** The cluster that `joinCode` names, else the saved one, else a new one. */
export async function loadMembership(home: string, joinCode?: string | null): Promise<Membership> {
  if (joinCode === undefined || joinCode === null)
    return (await savedMembership(home)) ?? createCluster(home, null);
  const code = parseJoinCode(joinCode);
  const saved = await readReplaceable(pathIn(home), savedSchema);
  // An installer's settings give their code at every start, long after the admin has changed it or moved the PC.
  if (saved?.configured === configuredDigest(code)) return withStore(saved);
  const known = savedClusterFor(saved, code);
  if (!saved || known !== saved)
    return moveTo(home, known ?? newSavedCluster(code, 'waiting'), { configuredCode: code });
  return amend(home, withStore(saved), { configured: configuredDigest(code) }).catch((error: unknown) => {
    if (isDiskFull(error)) return withStore(saved);
    throw error;
  });
}

export function createCluster(home: string, name: string | null): Promise<Membership> {
  return moveTo(home, newSavedCluster(newJoinCode(), 'member', name));
}

export function nextRotation({ code, retired }: KeyRotation, heirs: string[]): KeyRotation {
  return { code: newJoinCode(clusterIdOf(code)), retired: [...retired, retiredDigest(code)], heirs };
}

/** Only someone who knew our code can name it as retired, so a removed PC cannot lead anyone back. */
export function replaces(rotation: KeyRotation, { code }: KeyRotation): boolean {
  return sameCluster(rotation.code, code) && rotation.retired.includes(retiredDigest(code));
}

export function acceptRotation(
  home: string,
  membership: Membership,
  rotation: KeyRotation,
): Promise<Membership> {
  // The PC that made the rotation knows only the codes since it joined, and a sleeping PC may have an older one.
  return amend(home, membership, {
    ...rotation,
    retired: [...new Set([...membership.retired, ...rotation.retired])],
  });
}
