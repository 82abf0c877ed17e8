// Counts words, also in Chinese, Japanese, Thai and other writing that puts no spaces between them.
import { defineJob, sum } from 'labreduce';

const LETTERS = /[\p{L}\p{M}]+/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const segmenter = new Intl.Segmenter('zh', { granularity: 'word' });

export default defineJob({
  input: 'lines',
  map(line, emit) {
    for (const run of line.normalize().match(LETTERS) ?? []) {
      // The segmenter is slow, so it sees only what needs it.
      if (!UNSPACED.test(run)) emit(run, 1);
      else for (const { segment } of segmenter.segment(run)) emit(segment, 1);
    }
  },
  combine: sum,
});
