// Puts a run's file or values into its command, so that each stays one argument and none becomes code.
import { posix } from 'node:path';
import type { RunInput } from './values.ts';

/** By what stands between the braces. */
export type Fillings = Map<string, string>;

/** `${NAME}` is the shell's own. */
const PLACEHOLDER = /(?<!\$)\{([^{}\s]*)\}/g;
/** Such text means itself in any quotes, and is a number where the shell does arithmetic. */
const PLAIN = /^[\w.+/-]+$/;

export function fillingsFor(input: RunInput, isFile: boolean): Fillings {
  if (input.length > 1) return new Map(input);
  const [[axis, value]] = input as [[string, string]];
  // A program would take a leading dash for an option.
  const text = isFile ? posix.basename(value).replace(/^-/, './-') : value;
  const stem = text.slice(0, text.length - posix.extname(text).length);
  return new Map([['', text], ['.', stem], ...(isFile ? [] : [[axis, text] as const])]);
}

export const placeholdersIn = (text: string): string[] =>
  Array.from(text.matchAll(PLACEHOLDER), ([, name]) => name!);

export const fillArgument = (text: string, fillings: Fillings): string =>
  text.replaceAll(PLACEHOLDER, (whole, name: string) => fillings.get(name) ?? whole);

/** The quote that is open at the end of the start of a POSIX shell line, if any. */
function openQuote(start: string): string | undefined {
  const open: string[] = [];
  for (let at = 0; at < start.length; at++) {
    const [sign, inside] = [start[at]!, open.at(-1)];
    if (inside === "'") {
      if (sign === "'") open.pop();
    } else if (sign === '\\') at++;
    else if (sign === inside) open.pop();
    else if (sign === '(' && (inside !== '"' || start[at - 1] === '$')) open.push(')');
    else if (sign === '"' || sign === '`' || (sign === "'" && inside !== '"')) open.push(sign);
  }
  return open.at(-1);
}

function reference(variable: string, before: string, shell: 'posix' | 'cmd'): string {
  // cmd expands !NAME! only after it has parsed the line.
  if (shell === 'cmd') return before.split('"').length % 2 === 0 ? `!${variable}!` : `"!${variable}!"`;
  const quote = openQuote(before);
  return quote === '"' ? `\${${variable}}` : quote === "'" ? `'"\${${variable}}"'` : `"\${${variable}}"`;
}

/** Text that a shell could misread never enters the line. It goes in a variable, which the line refers to. */
export function fillLine(
  line: string,
  fillings: Fillings,
  shell: 'posix' | 'cmd',
): { line: string; variables: Record<string, string> } {
  const variables: Record<string, string> = {};
  const filled = line.replaceAll(PLACEHOLDER, (whole, name: string, at: number) => {
    const text = fillings.get(name) ?? whole;
    if (!fillings.has(name) || PLAIN.test(text)) return text;
    const variable = `LABREDUCE_ARGUMENT_${at}`;
    variables[variable] = text;
    return reference(variable, line.slice(0, at), shell);
  });
  return { line: filled, variables };
}

/** The place of the script in `sh -c SCRIPT` and the like, or -1. */
export function shellScriptIn(args: string[]): number {
  const shell = args.findIndex((word) => /(^|\/)(ba|da|k|z|a)?sh$/.test(word));
  const flag = args.findIndex((word, index) => shell >= 0 && index > shell && /^-[a-z]*c[a-z]*$/.test(word));
  const onlyOptions = args.slice(shell + 1, flag).every((word) => /^(-|pipefail$)/.test(word));
  return flag >= 0 && onlyOptions ? flag + 1 : -1;
}
