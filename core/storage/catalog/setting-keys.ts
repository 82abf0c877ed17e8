// Keys of the catalog settings that several parts read. A node ignores a key that it does not know.
const NAME_PREFIX = 'name/';

/** Holds the new name of a job, a dataset, a result or a PC. */
export const nameKey = (id: string): string => NAME_PREFIX + id;

export const isNameKey = (key: string): boolean => key.startsWith(NAME_PREFIX);

/** Undefined for any other key. */
export const targetOfNameKey = (key: string): string | undefined =>
  isNameKey(key) ? key.slice(NAME_PREFIX.length) : undefined;

/** True while the PC is being drained. */
export const drainKey = (pc: string): string => `drain/${pc}`;

/** True while an admin has paused the PC. */
export const pauseKey = (pc: string): string => `pause/${pc}`;

/** Holds one change to the shares of a dataset or a job. */
export const shareKey = (target: string, id: string): string => `share/${target}/${id}`;

/** Undefined for any other key. */
export const targetOfShareKey = (key: string): string | undefined => /^share\/(\w+)\//.exec(key)?.[1];
