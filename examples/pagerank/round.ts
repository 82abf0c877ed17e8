// One round of PageRank. It reads the result of the round before, with its types intact.
import { defineJob, type Emit } from 'labreduce';

const DAMPING = 0.85;

export type Vertex = { rank: number; links: string[] };

export default defineJob({
  input: 'pairs',
  // A round of a small graph is quick, and would not repay a task for every PC. A large one is still cut finer.
  splits: 4,
  map([url, value], emit: Emit<string, Vertex | number>) {
    const vertex = value as Vertex;
    emit(url as string, vertex);
    for (const link of vertex.links) emit(link, vertex.rank / vertex.links.length);
  },
  reduce(url, values, emit, task) {
    let before: Vertex = { rank: 0, links: [] };
    let received = 0;
    for (const value of values) {
      if (typeof value === 'number') received += value;
      else before = value;
    }
    const rank = 1 - DAMPING + DAMPING * received;
    task.count('change', Math.abs(rank - before.rank));
    emit(url, { rank, links: before.links });
  },
});
