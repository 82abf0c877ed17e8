// Finds the files and the programs in a command line. A shell runs it, so all else stays as it was typed.
import { basename, extname } from 'node:path';
import type { Command, Word } from './types.ts';

const INTERPRETERS: Record<string, string[]> = {
  '.awk': ['awk', '-f'],
  '.js': ['node'],
  '.mjs': ['node'],
  '.php': ['php'],
  '.pl': ['perl'],
  '.py': ['python3'],
  '.r': ['Rscript'],
  '.rb': ['ruby'],
  '.sh': ['sh'],
};

/** After these comes another command. */
const OPENERS = new Set('| || && ; ( { ! do elif else exec if then time until while'.split(' '));
const SHELL_WORDS = new Set(
  '. : [ ) } break case cd command continue done echo esac eval exit export false fi for printf read set test trap true type ulimit unset wait'.split(
    ' ',
  ),
);
const TOKEN = String.raw`\s+|\|\|?|&&|[;()]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s|;()])+`;

/** What a job needs if it names no program. Every PC has one, but must still allow programs. */
export const ANY_SHELL = 'a shell';

export interface ShippedFile {
  name: string;
  /** Where it was on the submitter's PC, as typed. */
  path: string;
  bytes: Buffer;
}

/** The command that runs a script, from its `#!` line or else its name. Undefined if it is no script. */
export function interpreterOf({ name, bytes }: Pick<ShippedFile, 'name' | 'bytes'>): string[] | undefined {
  const words = /^\uFEFF?#!(.*)/
    .exec(bytes.toString('utf8', 0, 512))?.[1]!
    .trim()
    .split(/\s+/);
  if (!words) return INTERPRETERS[extname(name).toLowerCase()];
  return basename(words[0]!) === 'env' ? words.slice(words[1] === '-S' ? 2 : 1) : words;
}

function unquoted(token: string): string {
  return token.replaceAll(/"([^"]*)"|'([^']*)'|\\( )/g, '$1$2$3');
}

/** The paths that a command may be naming. The whole of it may be one, with spaces and no quotes. */
export function possiblePaths(typed: string): string[] {
  return [typed, ...(typed.match(new RegExp(TOKEN, 'g')) ?? []).map(unquoted)];
}

/** `mayBeProgram` is asked about each word that stands where a program would, with its place among the pieces. */
export function parseCommand(
  typed: string,
  files: ShippedFile[],
  mayBeProgram: (text: string, at: number) => boolean = () => true,
): Command {
  const spellings = new Map(
    files.flatMap((file) => [file.name, `./${file.name}`, file.path].map((text) => [text, file])),
  );
  const known = [...spellings.keys()]
    .sort((a, b) => b.length - a.length)
    .map((text) => `${RegExp.escape(text)}(?=$|[\\s|;)])`);
  const words: Word[] = [];
  let expectsProgram = true;
  for (const text of typed.match(new RegExp([...known, TOKEN].join('|'), 'g')) ?? []) {
    const file = spellings.get(text) ?? spellings.get(unquoted(text));
    const passes = /^(\s|\w+=)/.test(text);
    if (file) {
      words.push({
        kind: 'file',
        name: file.name,
        ...(expectsProgram && { runWith: interpreterOf(file) ?? [] }),
      });
    } else if (
      expectsProgram &&
      !passes &&
      !OPENERS.has(text) &&
      !SHELL_WORDS.has(text) &&
      mayBeProgram(text, words.length) &&
      !/[$`<>*]|^\./.test(text)
    ) {
      words.push({ kind: 'program', name: unquoted(text) });
    } else {
      words.push({ kind: 'text', text });
    }
    if (!passes) expectsProgram = OPENERS.has(text);
  }
  return { typed, words };
}

export function programsOf({ words }: Command): string[] {
  return words.flatMap((word) =>
    word.kind === 'program' ? [word.name] : word.kind === 'file' ? (word.runWith?.slice(0, 1) ?? []) : [],
  );
}
