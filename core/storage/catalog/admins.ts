// Tells admins from other owners.
import { hash } from 'node:crypto';
import type { Person } from './entries.ts';

const adminIds = new Map<string, string>();

/** The id of whoever holds a PC's admin token. */
export function adminIdOf(pc: string): string {
  if (!adminIds.has(pc)) adminIds.set(pc, hash('sha256', `admin ${pc}`).slice(0, 24));
  return adminIds.get(pc)!;
}

export const isAdmin = ({ id, pc }: Person): boolean => id === adminIdOf(pc);

/** For the `Footer` of a person's chunks. Admins see all that is stored anyway, so they share one set. */
export const saltOf = (owner: Person): string | undefined => (isAdmin(owner) ? undefined : owner.id);
