// The reverse link graph: for each page, the pages that link to it.
import { defineJob, type Emit } from 'labreduce';
import { linksOf, type Page } from './pages.ts';

export default defineJob({
  input: 'jsonl',
  map(record, emit: Emit<string, string>) {
    const page = record as Page;
    for (const target of linksOf(page)) emit(target, page.url);
  },
  reduce(target, sources, emit) {
    emit(target, [...sources]);
  },
});
