import { Refusal } from './refusal.ts';

/** The regular expression that the parameter `param` holds. */
export function compilePattern(param: string, pattern: string, ignoreCase = false): RegExp {
  // Only Unicode mode knows every pair of cases, such as ß and ẞ.
  if (ignoreCase && suitsUnicodeMode(pattern)) return new RegExp(pattern, 'iu');
  // Unicode mode refuses harmless escapes such as \- and \", so it is on only where it changes the meaning.
  const flags = /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(pattern) ? 'u' : '';
  try {
    return new RegExp(pattern, ignoreCase ? `${flags}i` : flags);
  } catch (error) {
    const reason = (error as Error).message.split(': ').at(-1)!;
    throw new Refusal(
      'bad-pattern',
      `"${pattern}" is not a regular expression: ${reason}. To find a sign such as [ or ( itself, put \\ before it.`,
      { param, pattern, reason },
    );
  }
}

function suitsUnicodeMode(pattern: string): boolean {
  try {
    return new RegExp(pattern, 'u').unicode;
  } catch {
    return false;
  }
}

/** The regular expression that matches just this text. */
export const literalPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
