// Lists, for each word, how many files hold it and which.
import { defineJob, type Emit } from 'labreduce';

let file = '';
const seenInFile = new Set<string>();

export default defineJob({
  input: 'words',
  map(word, emit: Emit<string, string>, task) {
    if (task.file !== file) {
      file = task.file;
      seenInFile.clear();
    }
    if (seenInFile.has(word)) return;
    seenInFile.add(word);
    emit(word, file);
  },
  sortValuesBy: (name) => name,
  reduce(word, names, emit) {
    const files = [...new Set(names)];
    emit(word, `${files.length} ${files.join(',')}`);
  },
  // This map is quick, so a small input is not worth many tasks.
  splits: 8,
});
