// Prints the lines that match the regular expression `pattern`, in input order.
import { defineJob } from 'labreduce';

export default defineJob(({ pattern }) => {
  if (pattern === undefined) throw new Error('grep needs a pattern. Add --param pattern=REGEX.');
  // Unicode mode refuses harmless escapes such as \- and \", so it is on only where it changes the meaning.
  const expression = new RegExp(pattern, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(pattern) ? 'u' : '');
  return {
    input: { format: 'lines', contains: requiredText(pattern) },
    map(line, emit) {
      if (expression.test(line)) emit(line);
    },
    reducers: 0,
    // This map is quick, so a small input is not worth many tasks.
    splits: 8,
  };
});

/** Plain text that every match starts with, so that the reader can pass over most lines unseen. */
function requiredText(pattern: string): string | undefined {
  if (pattern.includes('|')) return undefined;
  return /^\^?((?:[^\\^$.*+?()[\]{}](?![*?{]))+)/u.exec(pattern)?.[1];
}
