// What a person or a group may be called, and when two names are the same.
export const EVERYONE = 'everyone';
export const ACCOUNT_MARK = ' (account)';
export const REMOVED_MARK = ' (removed)';

/** Drops what cannot be seen, and makes each run of spaces one. */
export const tidyName = (name: string): string =>
  name
    .toWellFormed()
    .replaceAll(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replaceAll(/\s+/g, ' ')
    .trim()
    .normalize('NFC');

/** Equal for names that differ only in case, spacing, the kind of apostrophe or Unicode form. */
export const foldName = (name: string): string =>
  tidyName(name.normalize('NFKC'))
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('’', "'")
    .normalize('NFKC');

export const isReservedName = (name: string): boolean => foldName(name) === EVERYONE;
