// Counts the requests for each URL in a web server's log.
import { defineJob, sum } from 'labreduce';

export default defineJob({
  map(line, emit, task) {
    const url = /"[A-Z]+ (\S+) HTTP/.exec(line)?.[1];
    if (url) emit(url, 1);
    else task.count('lines without a request');
  },
  combine: sum,
});
