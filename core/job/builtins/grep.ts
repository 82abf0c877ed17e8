// Prints the lines that match the regular expression `pattern`, in input order.
// With `plain=true` the pattern is plain text, and with `numbered=true` each line comes with its file and number.
// With `ignoreCase=true`, upper and lower case are the same.
import { defineJob } from 'labreduce';
import { BUILTIN_PARAMS } from './tables/declarations.ts';
import { choice } from './tables/params.ts';
import { compilePattern, literalPattern } from './tables/pattern.ts';
import { Refusal } from './tables/refusal.ts';

export default defineJob((params) => {
  const { pattern } = params;
  if (pattern === undefined) {
    throw new Refusal('param-missing', 'grep needs a pattern. Add --param pattern=REGEX.', {
      param: 'pattern',
    });
  }
  const [plain, numbered, ignoreCase] = (['plain', 'numbered', 'ignoreCase'] as const).map(
    (name) => choice(params, name, BUILTIN_PARAMS.grep[name]) === 'true',
  );
  const expression =
    plain && !ignoreCase
      ? undefined
      : compilePattern('pattern', plain ? literalPattern(pattern) : pattern, ignoreCase);
  const required = plain ? pattern : requiredText(pattern);
  return {
    input: { format: 'lines', contains: (ignoreCase ? caselessPart(required) : required) || undefined },
    map(text, emit, task) {
      if (!(expression ? expression.test(text) : text.includes(pattern))) return;
      if (numbered) emit([], { file: task.file, line: task.line, text });
      else emit(text);
    },
    reducers: 0,
    // This map is quick, so a small input is not worth many tasks.
    splits: 8,
  };
});

/** Plain text that every match starts with, so that the reader can pass over most lines unseen. */
function requiredText(pattern: string): string {
  if (pattern.includes('|')) return '';
  return /^\^?((?:[^\\^$.*+?()[\]{}](?![*?{]))+)/u.exec(pattern)?.[1] ?? '';
}

/** The reader compares bytes, so it can look only for what has one case: digits, signs, Chinese and the like. */
function caselessPart(text: string): string {
  const parts = text.split(/\p{Changes_When_Casemapped}/u).map((part) => part.trim());
  return parts.reduce((longest, part) => (part.length > longest.length ? part : longest));
}
