// An inverted index: for each word, the pages that hold it, in order.
import { defineJob, type Emit } from 'labreduce';
import { wordsOf, type Page } from './pages.ts';

export default defineJob({
  input: 'jsonl',
  map(record, emit: Emit<string, string>) {
    const page = record as Page;
    for (const word of new Set(wordsOf(page))) emit(word, page.url);
  },
  // The engine sorts each word's pages, so that reduce need not hold them all to do it.
  sortValuesBy: (url) => url,
  reduce(word, urls, emit) {
    emit(word, [...urls].join(' '));
  },
});
