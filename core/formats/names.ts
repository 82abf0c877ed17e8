import { posix } from 'node:path';
import { UserError } from '../errors.ts';

export const FILES_MAX = 2_000_000;
const NAME_CHARS_MAX = 4096;

/** A relative path that cannot leave the folder it is written to, on any system. */
export function containedName(name: string): string {
  const parts = name
    .replace(/^[a-z]:/i, '')
    .replaceAll('\0', '')
    .split(/[/\\]/);
  return parts.filter((part) => !/^[. ]*$/.test(part)).join('/') || 'unnamed';
}

/** In lower case, without the dot. */
export function extensionOf(name: string): string {
  return posix.extname(name).slice(1).toLowerCase();
}

/** Keeps the names in one dataset apart: `a.txt` and an expanded `a.txt.gz` are both kept. */
export class UniqueNames {
  /** For each name, how many files have asked for it. */
  readonly #claims = new Map<string, number>();

  get count(): number {
    return this.#claims.size;
  }

  claim(name: string): string {
    if (this.count >= FILES_MAX) {
      throw new UserError(
        'too-many-files',
        `A dataset holds at most ${FILES_MAX} files. Store these as several.`,
        { limit: FILES_MAX },
      );
    }
    if (name.length > NAME_CHARS_MAX) {
      throw new UserError(
        'name-too-long',
        `${name.slice(0, 80)}… has over ${NAME_CHARS_MAX} characters. Rename it.`,
        { file: `${name.slice(0, 80)}…`, limit: NAME_CHARS_MAX },
      );
    }
    const claims = (this.#claims.get(name) ?? 0) + 1;
    this.#claims.set(name, claims);
    if (claims === 1) return name;
    const extension = posix.extname(name);
    return this.claim(`${name.slice(0, name.length - extension.length)} (${claims})${extension}`);
  }
}
