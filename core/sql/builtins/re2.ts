// `matches` takes JavaScript's regular expressions, and DuckDB takes RE2's. Where the two differ, this translates.
import { UserError } from '../../errors.ts';
import { compilePattern } from '../../job/builtins/tables/pattern.ts';

const ESCAPE = String.raw`\\(?:u[dD][89abAB]\p{AHex}{2}\\u[dD][c-fC-F]\p{AHex}{2}|u\p{AHex}{4}|[upP]\{[^}]*\}|x\p{AHex}{2}|c[a-zA-Z]|0[0-7]{0,2}|k<|.)`;
const IN_CLASS = new RegExp(String.raw`${ESCAPE}|\[`, 'gsu');
const TOKEN = new RegExp(String.raw`${ESCAPE}|\[(?:\\.|[^\]])*\]|\(\?<?[=!]|\(\?<[^>]*>|\{\d+,?\d*\}`, 'gsu');
const REPEATS_MAX = 1000;

/** RE2's own `\s` has only ASCII. */
const SPACES = String.raw`\t-\r\p{Z}\x{feff}`;
const NOT_SPACES = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
/** RE2 knows categories by their short names, and scripts by their long ones. */
const PROPERTY =
  /^(?:(?:gc=|General_Category=)?(?!Cn)([A-Z][a-z]?|Any)|(?:sc|Script)=(Han|Lao|Thai|Yi|\w{5,}))$/;

export function toRe2(param: string, pattern: string): string {
  compilePattern(param, pattern);
  const refuse = (part: string): never => {
    const message = `A table's filter cannot use ${part} in "${pattern}". Its patterns have no lookahead, lookbehind, backreferences or counts over ${REPEATS_MAX}, and properties are written as \\p{L} or \\p{Script=Greek}. Write it without, or use two filters or a job file.`;
    throw new UserError('pattern-unsupported', message, { pattern, part, field: `params.${param}` });
  };
  return pattern.replace(TOKEN, (token) => {
    if (token === '[]' || token === '[^]') return token === '[]' ? '[^\\s\\S]' : '[\\s\\S]';
    if (token.startsWith('['))
      return `[${token.slice(1).replace(IN_CLASS, (part) => escapeOf(part, true) ?? refuse(part))}`;
    if (token.startsWith('(')) return token.endsWith('>') ? '(' : refuse(token);
    if (token.startsWith('{'))
      return token.match(/\d+/g)!.some((count) => Number(count) > REPEATS_MAX) ? refuse(token) : token;
    return escapeOf(token, false) ?? refuse(token);
  });
}

const byCode = (code: number): string => `\\x{${code.toString(16)}}`;

/** Undefined for what RE2 lacks. */
function escapeOf(token: string, inClass: boolean): string | undefined {
  if (token === '[') return '\\[';
  const body = token.slice(1);
  if (body === 's') return inClass ? SPACES : `[${SPACES}]`;
  if (body === 'S') return inClass ? NOT_SPACES : `[^${SPACES}]`;
  if (inClass && (body === 'b' || body === 'B')) return body === 'b' ? byCode(8) : body;
  if (/^(?:[1-9]|k<)$/.test(body)) return undefined;
  if (/^(?:[dDwWbBfnrtv!-/:-@[-`{-~]|x..)$/.test(body)) return token;
  if (/^[pP]\{/.test(body)) {
    const [, category, script] = PROPERTY.exec(body.slice(2, -1)) ?? [];
    const name = category ?? script;
    return name && `\\${body[0]}{${name}}`;
  }
  if (body.startsWith('u{')) return `\\x${body.slice(1)}`;
  if (/^u./.test(body)) return byCode((JSON.parse(`"${token}"`) as string).codePointAt(0)!);
  if (/^c./.test(body)) return byCode(body.charCodeAt(1) % 32);
  // Any other escaped character stands for itself.
  return body.startsWith('0') ? byCode(Number.parseInt(body, 8)) : body;
}
