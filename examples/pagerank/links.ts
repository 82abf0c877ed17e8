// The first job of PageRank: turns pages into a graph.
import { defineJob, type Emit } from 'labreduce';
import { linksOf, type Page } from '../pages.ts';
import type { Vertex } from './round.ts';

export default defineJob({
  input: 'jsonl',
  map(record, emit: Emit<string, Vertex>) {
    const page = record as Page;
    emit(page.url, { rank: 1, links: linksOf(page) });
  },
});
