// Runs rounds of PageRank until the ranks settle. The graph stays on the cluster between rounds.
import { join } from 'node:path';
import { connect } from 'labreduce/client';

const job = (name) => join(import.meta.dirname, name);

const lab = await connect();
try {
  let graph = await lab.run(job('links.ts'), process.argv[2]);
  do {
    const before = graph;
    graph = await lab.run(job('round.ts'), before);
    await before.remove();
  } while (graph.counters.change > 0.05);
  for await (const [url, { rank }] of graph) console.log('%s\t%s', url, rank.toFixed(1));
} finally {
  await lab.close();
}
