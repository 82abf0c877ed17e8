// A copy's owner is the id of the entry that it is stored for. It starts with `~` until its upload is confirmed.
import * as z from 'zod';

export const ownerSchema = z.string().regex(/^~?[0-9a-f]{12}$/);

/** Stands for the owners of a copy whose record was lost. */
export const UNKNOWN_OWNER = '000000000000';

export const unconfirmedOwner = (id: string): string => `~${id}`;
export const isUnconfirmed = (owner: string): boolean => owner.startsWith('~');
export const entryIdOf = (owner: string): string => (isUnconfirmed(owner) ? owner.slice(1) : owner);
