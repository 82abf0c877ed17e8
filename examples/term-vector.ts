// The term vector of each host: the words that its pages use most, with their counts.
import { defineJob, type Emit } from 'labreduce';
import { wordsOf, type Page } from './pages.ts';

const TERMS_KEPT = 3;

export default defineJob({
  input: 'jsonl',
  map(record, emit: Emit<string, string[]>) {
    const page = record as Page;
    emit(new URL(page.url).host, wordsOf(page));
  },
  reduce(host, pages, emit) {
    const counts = new Map<string, number>();
    for (const words of pages) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    emit(host, [...counts].sort((a, b) => b[1] - a[1]).slice(0, TERMS_KEPT));
  },
});
