// Counts words: runs of Unicode letters, with their case kept.
import { defineJob, sum } from 'labreduce';

export default defineJob({
  input: 'words',
  map(word, emit) {
    emit(word, 1);
  },
  combine: sum,
  // This map is quick, so a small input is not worth many tasks.
  splits: 8,
});
