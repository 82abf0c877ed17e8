// With whom a dataset or a job is shared. Each change is a setting under a key of its own, and is never overwritten.
// A grant names the revocations that its author had seen, and counts only while there are no others. So after a split,
// taking a share back wins over whatever the other side did.
import { hash } from 'node:crypto';
import * as z from 'zod';
import { granteeSchema, type Dataset, type Grantee } from './entries.ts';

export const EVERYBODY: Grantee = { id: 'everyone', name: 'everyone' };

export const shareChangeSchema = z.union([
  /** A name's versions keep their changes together. A grant is for the entries that it lists, and a revocation for all. */
  z.object({ grant: granteeSchema, after: z.string(), versions: z.array(z.string()).optional() }),
  /** A grantee's id, or null for all of them. */
  z.object({ revoke: z.string().nullable() }),
]);
export type ShareChange = z.infer<typeof shareChangeSchema>;

/** By their keys. */
export type ShareChanges = ReadonlyMap<string, ShareChange>;

/** Stands for the revocations that concern one grantee. It is empty if there are none. */
export function revocationsOf(granteeId: string, changes: ShareChanges): string {
  const keys = [...changes].flatMap(([key, change]) =>
    'revoke' in change && (change.revoke ?? granteeId) === granteeId ? [key] : [],
  );
  return keys.length === 0 ? '' : hash('sha256', keys.sort().join('\n')).slice(0, 24);
}

/** `first` is the entry's own list. An entry from before there was privacy has none, and is shared with everybody. */
export function granteesOf(entryId: string, first: Dataset['sharedWith'], changes: ShareChanges): Grantee[] {
  const grants = [
    ...(first ?? [EVERYBODY]).map(({ after = '', ...grant }: Grantee & { after?: string }) => ({
      grant,
      after,
    })),
    ...changes
      .values()
      .filter((change) => 'grant' in change)
      .filter(({ versions }) => versions?.includes(entryId) ?? true),
  ];
  const standing = [...Map.groupBy(grants, ({ grant }) => grant.id)].flatMap(([id, given]) => {
    const revocations = revocationsOf(id, changes);
    return given.find(({ after }) => after === revocations)?.grant ?? [];
  });
  return standing.sort((a, b) => (a.id < b.id ? -1 : 1));
}
