// What a person or a group may be called, and when two names are the same.
import { UserError } from '../../../errors.ts';

const EVERYONE = 'everyone';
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

const NAME_LENGTH_MAX = 80;
/** `/` and `,` separate names in commands. A first letter or digit keeps a spreadsheet from taking it for a formula. */
const NAME = /^[\p{L}\p{N}][^\p{C}/\\,;:"<>|=]*$/u;

/** The name as it is to be stored, for a person or a group. */
export function requireName(given: string): string {
  const name = tidyName(given);
  const folded = foldName(name);
  if (name.length > NAME_LENGTH_MAX || !NAME.test(name) || !NAME.test(folded)) {
    const message = `"${name.slice(0, 100)}" cannot be a name. It must start with a letter or a digit, have at most ${NAME_LENGTH_MAX} characters, and hold none of / \\ , ; : " < > | =`;
    throw new UserError('bad-person-name', message, { name: name.slice(0, 100), lengthMax: NAME_LENGTH_MAX });
  }
  if (isReservedName(name) || [ACCOUNT_MARK, REMOVED_MARK].some((mark) => folded.endsWith(mark))) {
    const message = `"${name}" has a meaning of its own in LabReduce. Choose another name.`;
    throw new UserError('reserved-name', message, { name });
  }
  return name;
}
