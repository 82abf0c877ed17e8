// Distributed grep: prints each line that matches `pattern`, with where it is.
import { defineJob } from 'labreduce';

export default defineJob(({ pattern }) => {
  if (!pattern) throw new Error('Add --param pattern=REGEX.');
  const expression = new RegExp(pattern);
  return {
    map(line, emit, task) {
      if (expression.test(line)) emit(`${task.file}:${task.line}`, line);
    },
    // With nothing to group, the pairs are the result, in input order.
    reducers: 0,
  };
});
